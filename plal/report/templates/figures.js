// Draws the figures of a page, and saves any of them as SVG, or its data as CSV.

const isSynthetic = document.querySelector(".synthetic") !== null;

function drawFigures(root) {
  for (const plot of root.querySelectorAll(".plot")) {
    const { data, layout } = JSON.parse(plot.dataset.plot);
    if (isSynthetic) {
      // It goes wherever the figure is copied to.
      const corner = { xref: "paper", yref: "paper", x: 1, y: 0, xanchor: "right", yanchor: "top" };
      const label = { ...corner, text: "synthetic data", showarrow: false, font: { size: 11 }, yshift: -28 };
      layout.annotations = [...(layout.annotations ?? []), label];
    }
    Plotly.newPlot(plot, data, layout, { responsive: true, displayModeBar: false });
  }
}

document.addEventListener("click", (event) => {
  const format = event.target.dataset?.download;
  if (!format) return;
  const figure = event.target.closest("figure");
  const filename = figure.dataset.name + (isSynthetic ? "-synthetic" : "");
  if (format === "svg") {
    Plotly.downloadImage(figure.querySelector(".plot"), { format, filename, width: null, height: null });
    return;
  }
  const link = document.createElement("a");
  // Without the byte-order mark, Excel does not take the file for UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", figure.dataset.csv], { type: "text/csv" }));
  link.download = `${filename}.csv`;
  link.click();
});

// Paper is narrower than the screen, and Plotly does not notice by itself.
for (const [moment, width] of [["beforeprint", 680], ["afterprint", null]]) {
  window.addEventListener(moment, () => {
    for (const plot of document.querySelectorAll(".plot")) Plotly.relayout(plot, { width });
  });
}

drawFigures(document);
