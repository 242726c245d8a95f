package io.mysqlqueue.bench;

import java.util.List;
import java.util.Locale;

/** Draws the peers' race as bars. */
final class Chart {
    private static final int ROW = 24;
    private static final int BAR_LEFT = 190;
    private static final int LONGEST_BAR = 440;

    private Chart() {}

    static String svg(Report report) {
        StringBuilder marks = new StringBuilder();
        int y = 0;
        for (String work : List.of(PeerRaces.SEND, PeerRaces.DRAIN)) {
            List<String> systems = report.contenders(work).stream()
                    .filter(name -> !name.startsWith(MySqlQueue.NAME + ","))
                    .toList();
            y += ROW + 12;
            marks.append(
                    "<text x='16' y='%d' font-weight='bold'>%s: messages a second</text>\n".formatted(y - 6, work));
            for (String system : systems) {
                double rate = report.rate(work, system);
                long width = Math.round(LONGEST_BAR * rate / report.rate(work, systems.get(0)));
                marks.append(String.format(
                        Locale.ROOT,
                        "<text x='%d' y='%d' text-anchor='end'>%s</text><rect x='%d' y='%d' width='%d' height='16' fill='%s'/>"
                                + "<text x='%d' y='%d'>%,.0f</text>\n",
                        BAR_LEFT - 8,
                        y + 17,
                        system,
                        BAR_LEFT,
                        y + 4,
                        width,
                        system.equals(MySqlQueue.NAME) ? "#1565c0" : "#b0bec5",
                        BAR_LEFT + width + 6,
                        y + 17,
                        rate));
                y += ROW;
            }
        }
        return """
                <svg xmlns='http://www.w3.org/2000/svg' width='700' height='%d' font-family='sans-serif' font-size='13'>
                <rect width='100%%' height='100%%' fill='white'/>
                %s</svg>
                """.formatted(y + 16, marks);
    }
}
