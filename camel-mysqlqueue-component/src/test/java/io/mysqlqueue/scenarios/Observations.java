package io.mysqlqueue.scenarios;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Puts expected and observed results in one form, by the rules in rabbitmq/README.md. */
final class Observations {
    private Observations() {}

    static Object normalize(Object value) {
        if (value instanceof Integer number) {
            return number.longValue();
        }
        if (value instanceof List<?> items) {
            return items.stream().map(Observations::normalize).toList();
        }
        if (!(value instanceof Map)) {
            return value;
        }
        Map<String, Object> map = new TreeMap<>();
        ScenarioPlayer.map(value).forEach((key, item) -> map.put(key, normalize(item)));
        map.keySet().removeIf(key -> key.startsWith("x-last-death-"));
        map.remove("x-delivery-count", 0L);
        if (map.get("x-death") instanceof List<?> entries && !entries.isEmpty()) {
            List<Object> deaths = new ArrayList<>(entries);
            deaths.stream()
                    .filter(Map.class::isInstance)
                    .forEach(death -> ScenarioPlayer.map(death).remove("time"));
            deaths.subList(1, deaths.size()).sort(Comparator.comparing(String::valueOf));
            map.put("x-death", deaths);
        }
        return map;
    }

    /** Shortens a result to bodies, for scenarios whose recording is not what we do. */
    static Object bodies(Object result) {
        if (result instanceof List<?> messages) {
            return messages.stream().map(Observations::bodies).toList();
        }
        return result instanceof Map<?, ?> message ? message.get("body") : result;
    }
}
