package io.mysqlqueue.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jline.utils.WCWidth;

/** Rows of text whose columns align on a terminal, where a Chinese character is two cells wide. */
final class Table<T> {

    private record Column<T>(String heading, boolean rightAligned, Function<T, String> cell) {}

    private final List<Column<T>> columns = new ArrayList<>();

    /** Adds a column that is never cut, for names that will be typed back. */
    Table<T> text(String heading, Function<T, String> cell) {
        columns.add(new Column<>(heading, false, row -> Display.inert(cell.apply(row))));
        return this;
    }

    Table<T> text(String heading, int widest, Function<T, String> cell) {
        columns.add(new Column<>(heading, false, row -> cut(Display.inert(cell.apply(row)), widest)));
        return this;
    }

    Table<T> number(String heading, Function<T, String> cell) {
        columns.add(new Column<>(heading, true, cell));
        return this;
    }

    void print(Terminal terminal, List<T> rows) {
        List<StringBuilder> lines =
                Stream.generate(StringBuilder::new).limit(rows.size() + 1L).toList();
        for (Column<T> column : columns) {
            List<String> cells = Stream.concat(
                            Stream.of(column.heading()), rows.stream().map(column.cell()))
                    .toList();
            int widest = cells.stream().mapToInt(Table::width).max().orElseThrow();
            for (int i = 0; i < cells.size(); i++) {
                String padding = " ".repeat(widest - width(cells.get(i)));
                lines.get(i)
                        .append(column.rightAligned() ? padding + cells.get(i) : cells.get(i) + padding)
                        .append("  ");
            }
        }
        lines.forEach(line -> terminal.line(line.toString().stripTrailing()));
    }

    private static int width(String text) {
        return text.codePoints().map(WCWidth::wcwidth).sum();
    }

    private static String cut(String text, int widest) {
        if (width(text) <= widest) {
            return text;
        }
        int end = 0;
        for (int used = WCWidth.wcwidth(text.codePointAt(0));
                used < widest;
                used += WCWidth.wcwidth(text.codePointAt(end))) {
            end = text.offsetByCodePoints(end, 1);
        }
        return text.substring(0, end) + "…";
    }
}
