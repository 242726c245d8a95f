package io.mysqlqueue.internal.rules;

import io.mysqlqueue.internal.rules.RabbitMqExport.Item;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** Folds a vhost's policies into arguments, by RabbitMQ's rules of precedence. */
final class RabbitMqPolicies {
    private static final Set<String> LOWEST_WINS =
            Set.of("x-message-ttl", "x-expires", "x-max-length", "x-max-length-bytes", "x-delivery-limit");

    private record Policy(String name, Pattern pattern, String applyTo, long priority, Item definition) {}

    private final List<Policy> ordinary = new ArrayList<>();
    private final List<Policy> operators = new ArrayList<>();
    private final Consumer<String> unsupported;

    RabbitMqPolicies(RabbitMqExport export, Consumer<String> unsupported) {
        this.unsupported = unsupported;
        export.section("policies").forEach(policy -> add(ordinary, policy.text("name"), policy));
        export.section("parameters").stream()
                .filter(parameter -> parameter.text("component").equals("operator_policy"))
                .forEach(parameter -> add(operators, parameter.text("name"), parameter.object("value")));
    }

    /** Returns the arguments that a queue of this type (classic or quorum) really has. */
    Map<String, @Nullable Object> ofQueue(String name, String type, Map<String, @Nullable Object> declared) {
        Map<String, @Nullable Object> arguments = new TreeMap<>(declared);
        for (List<Policy> policies : List.of(ordinary, operators)) {
            winner(policies, "Queue", name, Set.of("all", "queues", type + "_queues"))
                    .forEach((key, value) -> fold(arguments, "x-" + key, value, type.equals("quorum")));
        }
        // A policy for everything may carry keys that this kind of thing ignores.
        arguments.remove("x-alternate-exchange");
        if (!type.equals("quorum") || isNegative(arguments.get("x-delivery-limit"))) {
            arguments.remove("x-delivery-limit");
        }
        return arguments;
    }

    /** Returns the arguments that an exchange really has. */
    Map<String, @Nullable Object> ofExchange(String name, Map<String, @Nullable Object> declared) {
        Map<String, @Nullable Object> arguments = new TreeMap<>(declared);
        winner(ordinary, "Exchange", name, Set.of("all", "exchanges")).forEach((key, value) -> {
            if (key.equals("alternate-exchange") || key.startsWith("federation-")) {
                arguments.putIfAbsent(key, value);
            }
        });
        return arguments;
    }

    private static void fold(
            Map<String, @Nullable Object> arguments, String key, @Nullable Object value, boolean quorum) {
        Object present = arguments.get(key);
        boolean lower = LOWEST_WINS.contains(key)
                && value instanceof Number offered
                && present instanceof Number held
                && !isNegative(offered)
                && (isNegative(held) || offered.longValue() < held.longValue());
        if (present == null || lower || (quorum && key.equals("x-overflow"))) {
            arguments.put(key, value);
        }
    }

    // A negative delivery limit means none.
    private static boolean isNegative(@Nullable Object value) {
        return value instanceof Number number && number.longValue() < 0;
    }

    private Map<String, @Nullable Object> winner(List<Policy> policies, String kind, String name, Set<String> targets) {
        List<Policy> best = policies.stream()
                .filter(policy -> targets.contains(policy.applyTo())
                        && policy.pattern().matcher(name).find())
                .sorted(Comparator.comparingLong(Policy::priority).reversed().thenComparing(Policy::name))
                .limit(2)
                .toList();
        if (best.size() == 2 && best.get(0).priority() == best.get(1).priority()) {
            unsupported.accept(("%s '%s': policies '%s' and '%s' match with the same priority, so RabbitMQ may use"
                            + " either. The first is imported.")
                    .formatted(kind, name, best.get(0).name(), best.get(1).name()));
        }
        return best.isEmpty() ? Map.of() : best.get(0).definition().fields();
    }

    private void add(List<Policy> policies, String name, Item policy) {
        try {
            policies.add(new Policy(
                    name,
                    Pattern.compile(policy.text("pattern")),
                    policy.text("apply-to", "all"),
                    policy.number("priority"),
                    policy.object("definition")));
        } catch (PatternSyntaxException foreign) {
            unsupported.accept("Policy '%s' is left out: its pattern is not a Java regular expression (%s)."
                    .formatted(name, foreign.getDescription()));
        }
    }
}
