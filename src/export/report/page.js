// Draws the report from its data. Strings only ever become text nodes, so no name is taken as markup.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const SPLIT_COLORS = ["#2f6fde", "#e0831f", "#2a9d63", "#b04fd0", "#c62f3e"];

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child !== false && child !== ""));
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const count = (number) => number.toLocaleString("en");
const short = (number) => String(Number(number.toPrecision(4)));
const percent = (part, whole) => `${(100 * part) / whole}%`;
const note = (...text) => html("p", {}, ...text);
const section = (id, title, ...parts) => html("section", { id }, html("h2", {}, title), ...parts);

function shown(value) {
  if (Array.isArray(value)) return `[${value.map(shown).join(", ")}]`;
  if (typeof value === "number") return Number.isInteger(value) ? String(value) : short(value);
  return typeof value === "string" ? value : JSON.stringify(value);
}

function table(heads, rows) {
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, line("th", heads), rows.map((row) => line("td", row)));
}

const pictures = [];
function card(frame) {
  const image = html("img", { alt: `frame ${frame.id}` });
  pictures.push([image, frame.images]);
  const boxes = frame.boxes.map(({ name, box: [x, y, width, height] }) => {
    const across = `left:${percent(x, data.width)};width:${percent(width, data.width)}`;
    const down = `top:${percent(y, data.height)};height:${percent(height, data.height)}`;
    return html("div", { class: "box", style: `${across};${down}` }, html("span", {}, name));
  });
  const title = html("summary", {}, `${frame.id} · ${frame.split} `,
    html("span", { class: "bad" }, frame.faults.join(", ")));
  const values = Object.entries(frame.parameters).map(([name, value]) =>
    html("div", {}, `${name}: ${shown(value)}`));
  return html("figure", {},
    html("div", { class: "picture", style: `aspect-ratio:${data.width}/${data.height}` }, image, boxes),
    html("details", {}, title, frame.damage, values));
}

function gallery(role) {
  const frames = data.cards.filter((frame) => frame[role]).sort((a, b) => a.id - b.id);
  return html("div", { class: "grid" }, frames.map(card));
}

// Draws each visible track as a dot, with a tail through the steps in which it stayed visible.
function drawTracks(overlay, steps, index) {
  const TAIL = 6;
  const radius = Math.max(data.width, data.height) / 150;
  overlay.replaceChildren(...(steps[index] ?? []).flatMap((point, row) => {
    if (!point) return [];
    const tail = [];
    for (let i = index; i >= Math.max(index - TAIL, 0) && steps[i]?.[row]; --i) tail.push(steps[i][row]);
    const color = `hsl(${(row * 137.5) % 360} 100% 55%)`;
    return [svg("polyline", { points: tail.join(" "), fill: "none", stroke: color, "stroke-width": radius * 0.6 }),
      svg("circle", { cx: point[0], cy: point[1], r: radius, fill: color })];
  }));
}

let shownPass = data.passes[0];
const players = [];
function player(clip) {
  const image = html("img", { alt: `the clip of frame ${clip.frames[0].id}` });
  const overlay = svg("svg", { class: "tracks", viewBox: `0 0 ${data.width} ${data.height}` });
  const slider = html("input", { type: "range", min: 0, max: clip.frames.length - 1, value: 0, "aria-label": "step" });
  const button = html("button", {}, "pause");
  const caption = html("figcaption", {});
  const isPlaying = () => button.textContent === "pause";
  const draw = () => {
    const index = Number(slider.value);
    const { id, step } = clip.frames[index];
    const full = clip.full_flow?.[shownPass];
    image.src = clip.images?.[shownPass]?.[index] || "data:,";
    if (clip.tracks) drawTracks(overlay, clip.tracks, index);
    caption.textContent = `${id} · variant ${clip.variant} · view ${clip.view} · step ${step}` +
      (full ? ` · full colour at ${short(full)} px` : "");
  };
  button.onclick = () => (button.textContent = isPlaying() ? "play" : "pause");
  slider.oninput = () => {
    button.textContent = "play";
    draw();
  };
  setInterval(() => {
    if (!isPlaying()) return;
    slider.value = (Number(slider.value) + 1) % clip.frames.length;
    draw();
  }, 1000 / Math.min(Math.max(data.fps, 1), 30));
  players.push(draw);
  return html("figure", { class: "clip" },
    html("div", { class: "picture", style: `aspect-ratio:${data.width}/${data.height}` }, image, overlay),
    html("div", { class: "transport" }, button, slider), caption);
}

const buttons = data.passes.map((pass) => html("button", {}, pass));
function showPass(pass) {
  shownPass = pass;
  for (const draw of players) draw();
  for (const button of buttons) button.setAttribute("aria-pressed", button.textContent === pass);
  for (const [image, urls] of pictures) image.src = urls[pass] ?? "data:,";
}

function controls(sections) {
  for (const button of buttons) button.onclick = () => showPass(button.textContent);
  const toggle = (name) => {
    const box = html("input", { type: "checkbox", checked: "" });
    box.onchange = () => document.body.classList.toggle(`no-${name}`, !box.checked);
    return html("label", {}, box, ` ${name}`);
  };
  const toggles = html("span", { class: "toggles" }, toggle("boxes"), data.clips.some((clip) => clip.tracks) && toggle("tracks"));
  const links = sections.map((each) => html("a", { href: `#${each.id}` }, each.firstChild.textContent));
  return html("nav", {}, buttons, toggles, links);
}

function problems({ rows, count: total }, what) {
  if (rows.length === 0) return [note("None found.")];
  return [table([what, "Frames", "Ids"], rows.map((row) => [row.text, count(row.frames), row.ids])),
    total > rows.length && note(`And ${count(total - rows.length)} more.`)];
}

// Plots the cameras on two of the world's axes, with equal scales and the origin in view.
function cameraPlot(title, across, up) {
  const splits = Object.values(data.cameras);
  const ranges = [across, up].map((axis) => {
    const values = splits.flat().map((point) => point[axis]);
    return [Math.min(0, ...values), Math.max(0, ...values)];
  });
  const size = 1.15 * Math.max(...ranges.map(([low, high]) => high - low)) || 1;
  const place = (value, i) => 150 + (i ? -300 : 300) * (value - (ranges[i][0] + ranges[i][1]) / 2) / size;
  const dots = splits.flatMap((points, split) => points.map((point) => svg("circle", {
    cx: place(point[across], 0), cy: place(point[up], 1), r: data.sampled > 500 ? 1.2 : 2.5,
    fill: SPLIT_COLORS[split % SPLIT_COLORS.length], opacity: 0.75,
  })));
  const extent = [across, up].map((axis, i) => `${"xyz"[axis]} ${ranges[i].map(short).join(" to ")}`);
  return html("figure", {}, html("figcaption", {}, `${title}: ${extent.join(", ")}`),
    svg("svg", { viewBox: "0 0 300 300" },
      svg("line", { x1: 0, x2: 300, y1: place(0, 1), y2: place(0, 1) }),
      svg("line", { y1: 0, y2: 300, x1: place(0, 0), x2: place(0, 0) }),
      svg("text", { x: 290, y: place(0, 1) - 4 }, "xyz"[across]),
      svg("text", { x: place(0, 0) + 4, y: 11 }, "xyz"[up]), dots));
}

function cameras() {
  const legend = Object.entries(data.cameras).map(([split, points], i) =>
    html("span", { style: `color:${SPLIT_COLORS[i % SPLIT_COLORS.length]};margin-right:14px` },
      `● ${split} (${count(points.length)})`));
  return [note(legend), html("div", { class: "grid wide" },
    cameraPlot("From above", 0, 1), cameraPlot("From the front", 0, 2), cameraPlot("From the side", 1, 2))];
}

function histogram({ name, distinct, bins, bars, low, high }) {
  const most = Math.max(...(bins ?? bars.map((bar) => bar.count)));
  const body = bins
    ? [html("div", { class: "bins" }, bins.map((n) => html("div", { style: `height:${percent(n, most)}`, title: n }))),
      html("div", { class: "ends" }, html("span", {}, short(low)), html("span", {}, short(high)))]
    : [html("div", { class: "bars" }, bars.flatMap((bar) => [html("span", {}, shown(bar.value)),
      html("div", { class: "bar", style: `width:${percent(bar.count, most)}` }), html("span", {}, count(bar.count))])),
      distinct > bars.length && note(`The most common of ${count(distinct)} values.`)];
  return html("figure", {}, html("figcaption", {}, html("b", {}, name)), body);
}

function parameters({ figures, count: total }) {
  if (total === 0) return [note("This job has no parameters.")];
  return [note("Each plot counts the frames by value.", total > figures.length && `  The first ${figures.length} of ${count(total)} are shown.`),
    html("div", { class: "grid wide" }, figures.map(histogram))];
}

function throughput() {
  const fastest = Math.max(...data.workers.map((worker) => worker.rate));
  const about = data.sampled < data.done ? "≈ " : "";
  return table(["Rank", "Host", "Device", "Frames", "Frames a second", ""], data.workers.map((worker) => [
    String(worker.rank), worker.host, `${worker.model} (${worker.device})`, about + count(worker.frames),
    worker.rate ? about + short(worker.rate) : "not recorded",
    worker.rate ? html("div", { class: "bar", style: `width:${(200 * worker.rate) / fastest}px` }) : ""]));
}

function summary() {
  const about = data.is_estimate ? "about " : "";
  const missing = Math.max(data.frames - data.done - data.failed, 0);
  return note(`${count(data.frames)} frames at ${data.width} × ${data.height} and ${data.spp} spp: `,
    `${about}${count(data.done)} done, `,
    html("span", { class: data.failed ? "bad" : "" }, `${about}${count(data.failed)} failed`),
    `, ${about}${count(missing)} missing.`,
    data.sampled < data.done && ` The plots show ${count(data.sampled)} frames, drawn at random.`);
}

const partial = () => !data.has_all_problems && note("This list covers only some of the records.");
const sections = [
  section("failures", "Failures", partial(), problems(data.failures, "Cause")),
  section("warnings", "Warnings", partial(), problems(data.warnings, "Warning")),
  section("suspects", "Frames that look wrong",
    note(`The framing of ${count(data.framed)} frames was checked, and the pixels of ${count(data.checked)}.`),
    data.surroundings.length > 0 &&
      note(`These objects fill most views, as a room does, so they never count as cut off: ${data.surroundings.join(", ")}.`),
    problems(data.faults, "Finding"), gallery("is_example")),
  data.clips.length > 0 && section("clips", "Clips",
    note("In flow, white is rest. Red is to the right, yellow down, cyan to the left and violet up."),
    html("div", { class: "grid wide" }, data.clips.map(player))),
  section("frames", "Frames", note("Click a caption for the frame's parameters."), gallery("is_sample")),
  section("cameras", "Cameras", cameras()),
  section("parameters", "Parameters", parameters(data.parameters)),
  section("throughput", "Throughput", throughput()),
].filter(Boolean);
document.title = `${data.name} · raymill report`;
document.body.append(html("h1", {}, data.name), summary(), controls(sections), ...sections);
showPass(data.passes[0]);
