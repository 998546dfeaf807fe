// The timeline of one launch: a band for each pipe of each core, with a row for each slice that overlaps another.

function slicesOf(launch) {
  let first = 0;
  for (const part of profile.detail.launches) {
    if (part.kernel === launch.kernel && part.cycles === launch.cycles) {
      const noun = core => launch.core_times[core]?.kind === 'cube' ? 'cube' : 'core';
      const slices = report.slices.rows.slice(first, first + part.spans).map(([kind, core, lane, start, end, bytes, signalled]) => (
        {...report.slices.kinds[kind], core, place: `${noun(core)} ${core}`, lane, bytes,
         start: start - part.start_ns, end: end - part.start_ns, signalled: signalled - part.start_ns}));
      return {slices, cut: part.cut};
    }
    first += part.spans;
  }
  return {slices: []};
}

const timeText = ns => ns < 1000 ? `${ns} ns` : `${ns / 1000} µs`;

class Timeline {
  static LEFT = 84;
  static TOP = 20;
  static MOST_ARROWS = 200;

  constructor(box, slices) {
    this.layOut(slices);
    this.whole = [slices.reduce((first, slice) => Math.min(first, slice.start), Infinity), largest(slices, slice => slice.end) + 1];
    [this.from, this.to] = this.whole;

    const toolbar = add(box, 'div', '', 'toolbar');
    const buttons = [['+', 'Zoom in', () => this.zoom(0.5)], ['−', 'Zoom out', () => this.zoom(2)],
                     ['←', 'Earlier', () => this.pan(-0.3)], ['→', 'Later', () => this.pan(0.3)],
                     ['All', 'Show all', () => this.zoom(Infinity)]];
    for (const [text, title, onclick] of buttons) Object.assign(add(toolbar, 'button', text), {title, ariaLabel: title, onclick});
    this.caption = Object.assign(add(toolbar, 'p'), {ariaLive: 'polite'});
    this.canvas = Object.assign(add(box, 'canvas'), {tabIndex: 0, ariaLabel: 'Timeline'});
    this.canvas.style.height = `${this.height}px`;
    this.listen();
    this.describe();
    this.draw();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.draw());
  }

  layOut(slices) {
    const order = slice => slice.core * report.pipes.length + report.pipes.indexOf(slice.pipe);
    slices.sort((a, b) => order(a) - order(b) || a.lane - b.lane || a.start - b.start);
    this.bands = new Map();
    this.rows = [];
    let y = Timeline.TOP;
    for (const [name, inBand] of groupBy(slices, slice => `${slice.place} ${slice.pipe}`)) {
      const lanes = groupBy(inBand, slice => slice.lane), height = lanes.size > 3 ? 7 : 17, top = y;
      for (const inLane of lanes.values()) {
        const row = {y, height, slices: inLane, index: this.rows.length};
        inLane.forEach((slice, index) => Object.assign(slice, {row, index}));
        this.rows.push(row);
        y += height;
      }
      this.bands.set(name, {top, height: y - top, core: inBand[0].core});
      y += 3;
    }
    this.height = y;
  }

  get width() { return Math.max(this.canvas.clientWidth - Timeline.LEFT, 1); }
  timeAt(x) { return this.from + (x - Timeline.LEFT) / this.width * (this.to - this.from); }

  show(start, length) {
    length = Math.min(Math.max(length, 10), this.whole[1] - this.whole[0]);
    this.from = Math.min(Math.max(start, this.whole[0]), this.whole[1] - length);
    this.to = this.from + length;
    this.draw();
  }

  zoom(factor, centre) {
    const middle = this.chosen && (this.chosen.start + this.chosen.end) / 2;
    centre ??= middle >= this.from && middle <= this.to ? middle : (this.from + this.to) / 2;
    factor = Math.min(factor, 1e12);
    this.show(centre - (centre - this.from) * factor, (this.to - this.from) * factor);
  }

  pan(share) { this.show(this.from + share * (this.to - this.from), this.to - this.from); }

  static nearest(row, time) {
    const distance = slice => Math.max(slice.start - time, time - slice.end, 0);
    const slice = row.slices.reduce((best, other) => distance(other) < distance(best) ? other : best);
    return {slice, distance: distance(slice)};
  }

  sliceAt({offsetX, offsetY}) {
    const row = this.rows.find(({y, height}) => offsetY >= y && offsetY < y + height);
    if (!row || offsetX < Timeline.LEFT) return undefined;
    const {slice, distance} = Timeline.nearest(row, this.timeAt(offsetX));
    return distance <= 6 * (this.to - this.from) / this.width ? slice : undefined;
  }

  choose(slice) {
    this.chosen = slice;
    this.describe();
    const length = this.to - this.from;
    this.show(slice && (slice.end < this.from || slice.start > this.to) ? slice.start - length / 2 : this.from, length);
  }

  step(along, down) {
    const {chosen} = this;
    if (!chosen) return this.choose(Timeline.nearest(this.rows[0], this.from).slice);
    const row = this.rows[chosen.row.index + down] ?? chosen.row;
    this.choose(down ? Timeline.nearest(row, (chosen.start + chosen.end) / 2).slice : row.slices[chosen.index + along] ?? chosen);
  }

  describe(slice = this.chosen) {
    this.caption.replaceChildren();
    if (!slice) return add(this.caption, 'span', 'Choose a slice to see its line.', 'note');
    const what = slice.waiting ? `waits for ${slice.name}` : slice.name;
    const size = slice.bytes ? `, ${counted(slice.bytes, 'byte')}` : '';
    const text = `Core ${slice.core}, ${slice.pipe}: ${what}${size}, ${timeText(slice.end - slice.start)} from ${timeText(slice.start)}  `;
    addLink(add(this.caption, 'span', text), slice);
  }

  // The wheel alone and a vertical swipe are the page's.
  listen() {
    const {canvas} = this, pointers = new Map();
    let travel = 0;
    canvas.addEventListener('wheel', event => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(Math.max(-0.4, Math.min(0.4, event.deltaY / 100))), this.timeAt(event.offsetX));
    }, {passive: false});
    canvas.onpointerdown = event => {
      if (pointers.size === 0) travel = 0;
      pointers.set(event.pointerId, event.offsetX);
    };
    canvas.onpointermove = event => {
      const last = pointers.get(event.pointerId), x = event.offsetX;
      if (last === undefined) return this.describe(this.sliceAt(event));
      pointers.set(event.pointerId, x);
      travel += Math.abs(x - last);
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      if (other === undefined) return this.pan((last - x) / this.width);
      this.zoom(Math.max(Math.abs(last - other), 10) / Math.max(Math.abs(x - other), 10), this.timeAt(other));
    };
    canvas.onpointerup = event => {
      if (pointers.delete(event.pointerId) && travel < 5) this.choose(this.sliceAt(event));
    };
    canvas.onpointercancel = canvas.onpointerleave = event => {
      pointers.delete(event.pointerId);
      this.describe();
    };
    canvas.ondblclick = () => this.zoom(Infinity);
    const keys = {
      '+': () => this.zoom(0.5), '=': () => this.zoom(0.5), 'w': () => this.zoom(0.5),
      '-': () => this.zoom(2), 's': () => this.zoom(2), 'a': () => this.pan(-0.3), 'd': () => this.pan(0.3),
      '0': () => this.zoom(Infinity), 'Home': () => this.zoom(Infinity), 'Escape': () => this.choose(undefined),
      'ArrowLeft': () => this.step(-1, 0), 'ArrowRight': () => this.step(1, 0),
      'ArrowUp': () => this.step(0, -1), 'ArrowDown': () => this.step(0, 1),
      'Enter': () => this.caption.querySelector('a')?.click(),
    };
    canvas.onkeydown = event => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    };
  }

  draw() {
    const {canvas, from, to, width} = this, {LEFT, TOP} = Timeline;
    const style = getComputedStyle(canvas), paint = name => style.getPropertyValue(name.replace(/var\(|\)/g, ''));
    const xOf = ns => LEFT + (ns - from) / (to - from) * width;
    const scale = Math.min(devicePixelRatio, 16000 / this.height);
    Object.assign(canvas, {width: canvas.clientWidth * scale, height: this.height * scale});
    const pen = Object.assign(canvas.getContext('2d'), {font: '11px system-ui, sans-serif', textBaseline: 'middle'});
    pen.scale(scale, scale);

    for (const [name, band] of this.bands) {
      pen.fillStyle = paint('--shade');
      pen.fillRect(band.core % 2 ? 0 : LEFT, band.top, LEFT + width, band.height);
      pen.fillStyle = paint('--ink');
      pen.fillText(name, 2, band.top + 9);
    }
    pen.beginPath();
    pen.rect(LEFT, 0, width, this.height);
    pen.clip();
    for (const ns of ticks(from, to, Math.max(width / 110, 2))) {
      pen.fillStyle = paint('--rule');
      pen.fillRect(xOf(ns), 2, 1, this.height);
      pen.fillStyle = paint('--faint');
      pen.fillText(`${+(ns / 1000).toPrecision(9)} µs`, xOf(ns) + 4, TOP / 2);
    }

    const visible = this.rows.flatMap(row => row.slices.filter(slice => slice.end >= from && slice.start <= to));
    const boxOf = ({start, end, row}) => {
      const least = row.slices.length * (to - from) / (this.whole[1] - this.whole[0]) > width / 4 ? 0.15 : 1;  // Else a crowd looks solid.
      const x = Math.max(xOf(start), LEFT);
      return [x, row.y + 0.5, Math.max(Math.min(xOf(end), LEFT + width) - x - least / 2, least), row.height - 1];
    };
    // Work goes over waits, so that a long wait never covers a short piece of work.
    const groups = [...groupBy(visible, slice => slice.waiting ? '--wait' : pipeColour(slice.pipe))];
    for (const [name, slices] of groups.sort(([a], [b]) => (b === '--wait') - (a === '--wait'))) {
      pen.fillStyle = paint(name);
      slices.forEach(slice => pen.fillRect(...boxOf(slice)));
      pen.fillStyle = paint(name === '--wait' ? '--ink' : '--on-colour');
      for (const slice of slices) {
        const [x, y, length, height] = boxOf(slice);
        if (height > 12 && length > 6.5 * slice.name.length + 6) pen.fillText(slice.name, x + 3, y + height / 2);
      }
    }

    pen.strokeStyle = paint('--ink');
    const flags = visible.filter(slice => slice.waiting && this.bands.has(`${slice.place} ${slice.from}`));
    pen.beginPath();
    for (const slice of flags.length <= Math.min(Timeline.MOST_ARROWS, width / 5) ? flags : []) {
      const [x0, y0] = [xOf(slice.signalled), this.bands.get(`${slice.place} ${slice.from}`).top + 8];
      const [x1, y1] = [xOf(slice.end), slice.row.y + slice.row.height / 2], angle = Math.atan2(y1 - y0, x1 - x0);
      for (const [x, y] of [[x0, y0], ...[-0.5, 0.5].map(side => [x1 - 5 * Math.cos(angle + side), y1 - 5 * Math.sin(angle + side)])]) {
        pen.moveTo(x, y);
        pen.lineTo(x1, y1);
      }
    }
    pen.lineWidth = 0.75;
    pen.stroke();
    pen.lineWidth = 2;
    if (this.chosen) pen.strokeRect(...boxOf(this.chosen));
  }
}

function showTimeline(launch) {
  if (!profile.detail.ub_bytes) return;  // The run kept no detail.
  const {slices, cut} = slicesOf(launch);
  const box = addSection(main, 'Timeline');
  if (!slices.length) {
    return add(box, 'p', 'This launch has none: it lies outside --trace-window or --trace-cores, or the run was too long to keep every launch.');
  }
  const cores = [...new Set(slices.map(slice => slice.core))].sort((a, b) => a - b);
  const shown = `${cores.length > 1 ? 'Cores' : 'Core'} ${cores.join(', ')} of ${launch.cores}, from the start of this launch; --trace-cores chooses others.`;
  add(box, 'p', shown + (cut ? ' It ends early, because even one core has too many slices; --trace-window chooses another part.' : ''), 'note');
  add(box, 'p', 'Drag to pan. Pinch, or scroll with Ctrl held, to zoom. With the keyboard, arrows choose a slice, + and − zoom, ' +
      'A and D pan, and Enter goes to its line. Zoomed in, arrows lead from each flag to its wait.', 'note');
  addLegend(box, [...report.pipes.map(pipe => [`${pipe} busy`, pipeColour(pipe)]), ['waiting', 'var(--wait)']]);
  slices.forEach(cite);
  new Timeline(box, slices);
}
