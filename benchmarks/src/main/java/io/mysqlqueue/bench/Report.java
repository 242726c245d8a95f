package io.mysqlqueue.bench;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/** A run's samples, its ratios against their targets, and its other figures. */
final class Report {
    private final Map<String, Map<String, List<Sample>>> samples = new LinkedHashMap<>();
    private final List<String> targets = new ArrayList<>();
    private final List<String> facts = new ArrayList<>();

    void add(String work, String contender, Sample sample) {
        samples.computeIfAbsent(work, any -> new HashMap<>())
                .computeIfAbsent(contender, any -> new ArrayList<>())
                .add(sample);
    }

    boolean has(String work, String contender) {
        return samples.getOrDefault(work, Map.of()).containsKey(contender);
    }

    /** Returns those who did a kind of work, the fastest first. */
    List<String> contenders(String work) {
        return samples.getOrDefault(work, Map.of()).keySet().stream()
                .sorted(Comparator.comparingDouble(contender -> -rate(work, contender)))
                .toList();
    }

    double rate(String work, String contender) {
        return median(work, contender, Sample::rate);
    }

    double lead(String work, String peer) {
        return rate(work, MySqlQueue.NAME) / rate(work, peer);
    }

    void target(String work, String peer, double wanted) {
        target(work, peer, lead(work, peer), wanted);
    }

    void targetAgainstWork(String work, String baseline, double wanted) {
        target(work, baseline, rate(work, MySqlQueue.NAME) / rate(baseline, MySqlQueue.NAME), wanted);
    }

    void target(String work, String against, double ratio, double wanted) {
        targets.add(String.format(
                Locale.ROOT,
                "| %s | %s | %.2f | %.2f | %s |",
                work,
                against,
                ratio,
                wanted,
                ratio >= wanted ? "met" : "**missed**"));
    }

    @SuppressWarnings("AnnotateFormatMethod") // the annotation is not on the class path
    void fact(String what, String format, Object... values) {
        facts.add("| %s | %s |".formatted(what, String.format(Locale.ROOT, format, values)));
    }

    String markdown() {
        List<String> rates = new ArrayList<>();
        for (String work : samples.keySet()) {
            for (String contender : contenders(work)) {
                List<Double> all = values(work, contender, Sample::rate);
                rates.add(String.format(
                        Locale.ROOT,
                        "| %s | %s | %,.0f | %,.0f to %,.0f | %.2f | %.3f |",
                        work,
                        contender,
                        rate(work, contender),
                        all.get(0),
                        all.get(all.size() - 1),
                        median(work, contender, Sample::statements),
                        median(work, contender, Sample::commits)));
            }
        }
        return table(
                        "| Work | System | Median /s | Spread | Statements each | Commits each |\n|---|---|--:|--:|--:|--:|",
                        rates)
                + table("| Work | Against | Ratio | Target | |\n|---|---|--:|--:|---|", targets)
                + table("| Figure | |\n|---|---|", facts);
    }

    private double median(String work, String contender, Function<Sample, Double> value) {
        List<Double> all = values(work, contender, value);
        return (all.get((all.size() - 1) / 2) + all.get(all.size() / 2)) / 2;
    }

    private List<Double> values(String work, String contender, Function<Sample, Double> value) {
        return requireNonNull(requireNonNull(samples.get(work)).get(contender)).stream()
                .map(value)
                .sorted()
                .toList();
    }

    private static String table(String head, List<String> rows) {
        return rows.isEmpty() ? "" : "\n" + head + "\n" + String.join("\n", rows) + "\n";
    }
}
