// The timeline: a row for each lane of each pipe of each core. The wheel zooms, dragging pans, a double click resets.
const PIPES = ['MTE2', 'V', 'MTE3', 'S'];
const PIPE_COLOURS = {MTE2: '#2f7fc1', V: '#e08a1e', MTE3: '#2f9e6e', S: '#8467b8'};
const WAIT_COLOUR = '#c9ced8';

function drawTimeline(canvas, spans) {
  const LEFT = 110, TOP = 22, ROW = 15, MOST_LANES = 4, MOST_ARROWS = 400;
  const rowKey = (core, pipe, lane) => (core * 4 + PIPES.indexOf(pipe)) * MOST_LANES + Math.min(lane, MOST_LANES - 1);
  const rows = new Map();
  const keyed = spans.map(span => ({key: rowKey(span.core, span.pipe, span.lane), span})).sort((a, b) => a.key - b.key);
  for (const {key, span} of keyed) {
    if (!rows.has(key)) rows.set(key, {index: rows.size, first: span, spans: []});
    rows.get(key).spans.push(span);
  }
  const whole = [spans.reduce((t, s) => Math.min(t, s.start_ns), Infinity), spans.reduce((t, s) => Math.max(t, s.end_ns), 1)];
  let [from, to] = whole;
  const height = TOP + rows.size * ROW + 2;
  canvas.style.height = `${height}px`;
  const width = () => canvas.clientWidth - LEFT;
  const xOf = ns => LEFT + (ns - from) / (to - from) * width();
  const nsOf = x => from + (x - LEFT) / width() * (to - from);
  const yOf = row => TOP + row.index * ROW;
  const pen = canvas.getContext('2d');

  function drawAxis() {
    const rough = (to - from) / 8, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find(multiple => multiple * power >= rough);
    for (let ns = Math.ceil(from / step) * step; ns <= to; ns += step) {
      pen.fillStyle = '#eceef2';
      pen.fillRect(xOf(ns), TOP - 6, 1, height);
      pen.fillStyle = '#5d6675';
      pen.fillText(`${+(ns / 1000).toPrecision(9)} µs`, xOf(ns) + 3, 9);
    }
  }

  function drawArrow(span, row) {
    const source = rows.get(rowKey(span.core, span.from, 0));
    if (!source) return;
    const [x0, y0, x1, y1] = [xOf(span.signalled_ns), yOf(source) + ROW / 2, xOf(span.end_ns), yOf(row) + ROW / 2];
    const angle = Math.atan2(y1 - y0, x1 - x0);
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
    for (const side of [-0.5, 0.5]) {
      pen.moveTo(x1, y1);
      pen.lineTo(x1 - 5 * Math.cos(angle + side), y1 - 5 * Math.sin(angle + side));
    }
  }

  function draw() {
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = '11px system-ui, sans-serif';
    pen.textBaseline = 'middle';
    drawAxis();
    const arrows = [];
    for (const row of rows.values()) {
      for (const span of row.spans.filter(s => s.end_ns >= from && s.start_ns <= to)) {
        const x = Math.max(xOf(span.start_ns), LEFT), length = xOf(span.end_ns) - x;
        pen.fillStyle = span.waiting ? WAIT_COLOUR : PIPE_COLOURS[span.pipe];
        pen.fillRect(x, yOf(row) + 1, Math.max(length - 0.5, 0.5), ROW - 2);
        pen.fillStyle = span.waiting ? '#444c5a' : '#fff';
        if (length > 6.5 * span.name.length + 6) pen.fillText(span.name, x + 3, yOf(row) + ROW / 2);
        if (span.waiting && span.from !== 'ALL') arrows.push([span, row]);
      }
    }
    pen.beginPath();
    if (arrows.length <= MOST_ARROWS) arrows.forEach(([span, row]) => drawArrow(span, row));
    pen.strokeStyle = '#1c2330';
    pen.stroke();
    pen.clearRect(0, 0, LEFT, height);
    pen.fillStyle = '#1c2330';
    for (const [key, row] of rows) {
      if (key % MOST_LANES === 0) pen.fillText(`core ${row.first.core}  ${row.first.pipe}`, 0, yOf(row) + ROW / 2);
    }
  }

  function show(start, length) {
    length = Math.min(Math.max(length, 10), whole[1] - whole[0]);
    from = Math.min(Math.max(start, whole[0]), whole[1] - length);
    to = from + length;
    draw();
  }

  const tip = document.getElementById('tip');
  canvas.onwheel = event => {
    event.preventDefault();
    const at = nsOf(event.offsetX), factor = event.deltaY > 0 ? 1.3 : 1 / 1.3;
    show(at - (at - from) * factor, (to - from) * factor);
  };
  canvas.onpointermove = event => {
    if (event.buttons) show(from - event.movementX / width() * (to - from), to - from);
    const row = [...rows.values()][Math.floor((event.offsetY - TOP) / ROW)];
    const span = row?.spans.find(s => s.start_ns <= nsOf(event.offsetX + 1) && s.end_ns >= nsOf(event.offsetX - 1));
    tip.hidden = !span;
    if (!span) return;
    tip.textContent = `${span.name}: ${span.end_ns - span.start_ns} ns${span.bytes ? `, ${span.bytes} bytes` : ''}\n${place(span)}`;
    tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${event.clientY + 14}px`;
  };
  canvas.onpointerleave = () => tip.hidden = true;
  canvas.ondblclick = () => show(whole[0], Infinity);
  new ResizeObserver(draw).observe(canvas);
  draw();
}
