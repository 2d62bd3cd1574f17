// Runs in the page that check-reports.py builds: a frame for each report, and an image for each SVG file.

// A line box is taller than its letters, so boxes may share this many pixels.
const SLACK = 3;

function overlap(a, b) {
  const width = Math.min(a.right, b.right) - Math.max(a.left, b.left);
  const height = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  return width > SLACK && height > SLACK;
}

function faultsOfFigure(svg, number) {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")]
    .map((text) => ({ words: text.textContent.trim(), box: text.getBoundingClientRect() }))
    .filter(({ words }) => words);
  const faults = labels.length < 3 || frame.height < 50 ? ["is empty"] : [];
  labels.forEach(({ words, box }, place) => {
    const beyond = [frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom];
    if (Math.max(...beyond) > SLACK) faults.push(`cuts off '${words}'`);
    const other = labels.slice(0, place).find((earlier) => overlap(earlier.box, box));
    if (other) faults.push(`prints '${words}' over '${other.words}'`);
  });
  return faults.map((fault) => `figure ${number} ${fault}`);
}

function faultsOfReport(page) {
  const figures = [...page.querySelectorAll("figure svg")];
  const checks = [
    [page.querySelector("h1 + .finding"), "does not open with its finding"],
    [figures.length > 0, "has no figure"],
    [!page.querySelector("script, i, link, img, [src], [href]"), "holds markup from the data, or refers to a file"],
    [!/\b(NaN|inf)\b/.test(page.body.innerText), "shows a number that is not finite"],
    [page.documentElement.scrollWidth <= page.documentElement.clientWidth, "is wider than the window"],
  ];
  const faults = checks.filter(([met]) => !met).map(([, fault]) => fault);
  return faults.concat(figures.flatMap((svg, place) => faultsOfFigure(svg, place + 1)));
}

addEventListener("load", () => {
  const faults = {};
  for (const frame of document.querySelectorAll("iframe")) {
    faults[frame.getAttribute("src")] = faultsOfReport(frame.contentDocument);
  }
  for (const image of document.images) {
    faults[image.getAttribute("src")] = image.naturalWidth > 0 ? [] : ["is not valid SVG"];
  }
  document.querySelector("output").textContent = JSON.stringify(faults);
});
