package io.tidemark.benchmark;

import java.util.List;

/** An SVG with a panel of bars for each workload. Each panel has its own linear scale from zero. */
final class Chart {
  private static final int MARGIN = 16;
  private static final int LINE = 18;
  private static final int PANEL_WIDTH = 440;
  private static final int NAME_WIDTH = 112;
  private static final int LONGEST_BAR = 200;

  private final StringBuilder shapes = new StringBuilder();
  private final Results results;

  private Chart(Results results) {
    this.results = results;
  }

  static String of(Results results) {
    return new Chart(results).draw();
  }

  private String draw() {
    List<Workload> workloads = List.copyOf(results.options().workloads());
    int panelHeight = (results.options().contenders().size() + 2) * LINE;
    int top = MARGIN + 2 * LINE;
    text(MARGIN, MARGIN, "normal", "Milliseconds, shorter is better. " + results.caption() + ".");
    for (int i = 0; i < workloads.size(); i++) {
      panel(workloads.get(i), MARGIN + i % 2 * PANEL_WIDTH, top + i / 2 * panelHeight);
    }
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%s" height="%s" font-family="sans-serif" font-size="12">
        <rect width="100%%" height="100%%" fill="white"/>
        %s</svg>
        """
        .formatted(
            2 * (MARGIN + PANEL_WIDTH), top + (workloads.size() + 1) / 2 * panelHeight, shapes);
  }

  private void panel(Workload workload, int x, int top) {
    text(x, top, "bold", workload.title);
    long longest = 1;
    for (Contender contender : results.options().contenders()) {
      longest = Math.max(longest, millis(contender, workload));
    }
    int y = top;
    for (Contender contender : results.options().contenders()) {
      y += LINE;
      boolean ours = contender.isTidemark();
      String weight = ours ? "bold" : "normal";
      int width = (int) Math.ceil(LONGEST_BAR * (double) millis(contender, workload) / longest);
      text(x, y, weight, Options.label(contender));
      shapes.append(
          "<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"13\" fill=\"%s\"/>\n"
              .formatted(x + NAME_WIDTH, y, width, ours ? "#0b6fa4" : "#b4bcc4"));
      text(
          x + NAME_WIDTH + width + 5, y, weight, results.cell(contender, workload, Sample::millis));
    }
  }

  private long millis(Contender contender, Workload workload) {
    return results.median(contender, workload).map(Sample::millis).orElse(0L);
  }

  private void text(int x, int top, String weight, String content) {
    shapes.append(
        "<text x=\"%s\" y=\"%s\" font-weight=\"%s\">%s</text>\n"
            .formatted(x, top + 11, weight, content));
  }
}
