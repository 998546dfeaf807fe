// Builds the page from `report`. Text only ever enters through text nodes, so a file's name or content stays text.
const report = JSON.parse(document.getElementById('report').textContent);
const profile = report.profile;
const main = document.querySelector('main');

const place = at => at.file ? `${at.file.split('/').pop()}:${at.line}` : '';
const grouped = number => Math.round(number).toLocaleString('en-US');
const sum = (items, part) => items.reduce((total, item) => total + part(item), 0);

function add(parent, tag, text = '', className = '') {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text}, className && {className}));
}

function section(parent, title, note) {
  const box = add(parent, 'section');
  add(box, 'h2', title);
  if (note) add(box, 'p', note, 'note');
  return box;
}

function addRow(table, cells, tag = 'td') {
  const row = add(table, 'tr');
  cells.forEach(cell => add(row, tag, cell));
  return row;
}

function addChart(parent, height, type, data, options) {
  const box = add(parent, 'div');
  box.style.height = `${height}px`;
  new Chart(add(box, 'canvas'), {type, data, options: {animation: false, maintainAspectRatio: false, ...options}});
}

const axis = (text, more) => ({title: {display: true, text}, ...more});

function showVerdict(launch, texts) {
  const box = add(main, 'section');
  add(box, 'h1', texts.verdict);
  add(box, 'p', texts.circumstances, 'note');
  const list = add(box, 'ol');
  texts.advice.forEach(text => add(list, 'li', text));
  texts.notes.forEach(text => add(box, 'p', text, 'note'));
}

function showPipes(parent, launch, texts) {
  const box = section(parent, 'Pipes', 'Shares of all cores\' time.');
  const table = add(box, 'table');
  addRow(table, ['pipe', '', 'busy', 'waiting', 'longest wait'], 'th');
  const total = sum(launch.core_times, core => core.cycles);
  for (const pipe of PIPES) {
    const shares = ['busy', 'waiting'].map(part => 100 * sum(launch.core_times, core => core[pipe][part]) / total);
    const row = addRow(table, [pipe, '', ...shares.map(share => `${share.toFixed(0)}%`), texts.waits[pipe]]);
    const bar = add(row.cells[1], 'div', '', 'bar');
    shares.forEach((share, i) => add(bar, 'div').style.cssText = `width:${share}%;background:${i ? WAIT_COLOUR : PIPE_COLOURS[pipe]}`);
  }
  if (texts.path.length) add(box, 'h3', 'Critical path of the slowest core');
  texts.path.forEach(text => add(box, 'p', text));
}

function showRoofline(parent, launch) {
  const box = section(parent, 'Roofline');
  const bytes = launch.distinct_read_bytes + launch.distinct_written_bytes;
  const {vector_us, memory_us} = launch.bound;
  if (!bytes || !launch.instructions || !vector_us || !memory_us) return add(box, 'p', 'It needs both copies and vector work.', 'note');
  const point = {x: launch.instructions / bytes * 1024, y: launch.instructions / launch.task_us / 1000};
  const peak = launch.instructions / vector_us / 1000, slope = bytes / 1024 / memory_us / 1000, ridge = peak / slope;
  const [low, high] = [Math.min(point.x, ridge) / 10, Math.max(point.x, ridge) * 10];
  const roof = [{x: low, y: low * slope}, {x: ridge, y: peak}, {x: high, y: peak}];
  const logarithmic = {type: 'logarithmic', ticks: {callback: value => Number.isInteger(Math.log10(value)) ? value : null}};
  addChart(box, 220, 'scatter', {datasets: [
    {label: launch.kernel, data: [point], pointRadius: 6, backgroundColor: PIPE_COLOURS.V},
    {label: 'memory and issue limits', data: roof, showLine: true, pointRadius: 0, borderColor: '#5d6675', borderWidth: 2},
  ]}, {scales: {x: axis('vector instructions per KiB', {...logarithmic, min: low, max: high}), y: axis('instructions per ns', logarithmic)}});
}

function showSource(launch) {
  const box = section(main, 'Source', 'Cycles a core for which each line kept a pipe busy, or waiting. A vector function\'s cycles are also split among its lines.');
  const inside = launch.functions.flatMap(f => f.lines.filter(l => l.file !== f.file || l.line !== f.line));
  const lines = [...launch.lines, ...inside.map(({file, line, cycles}) => ({file, line, busy: cycles, waiting: 0, api: ''}))];
  const busiest = Math.max(...lines.map(line => line.busy), 1);
  const files = [...new Set(lines.map(line => line.file))].filter(file => file);
  const weight = file => sum(lines.filter(line => line.file === file), line => line.busy);
  for (const file of files.sort((a, b) => weight(b) - weight(a))) {
    add(box, 'h3', file);
    const timed = lines.filter(line => line.file === file), code = report.sources[file];
    const shown = new Set(timed.flatMap(({line}) => code.length ? [-3, -2, -1, 0, 1, 2, 3].map(d => line + d).filter(n => n > 0 && n <= code.length) : [line]));
    const table = add(add(box, 'div', '', 'scroll'), 'table', '', 'source');
    addRow(table, ['busy', 'waiting', 'line', '']);
    for (const number of [...shown].sort((a, b) => a - b)) {
      const here = timed.filter(line => line.line === number);
      const cycles = ['busy', 'waiting'].map(part => sum(here, line => line[part]));
      const row = addRow(table, [...cycles.map(c => c ? grouped(c / launch.cores) : ''), number, code[number - 1] ?? here[0].api]);
      row.style.background = `rgba(224, 96, 30, ${0.55 * Math.min(cycles[0] / busiest, 1)})`;
      if (!shown.has(number + 1)) row.style.borderBottom = '1px dashed #c9ced8';
    }
  }
}

function showBuffers(launch) {
  const buffers = profile.detail.buffers.filter(buffer => buffer.kernel === launch.kernel);
  if (!buffers.length) return;
  const labels = [...new Set(buffers.map(buffer => `${buffer.what} ${place(buffer)}`))];
  const data = buffers.map(b => ({y: `${b.what} ${place(b)}`, x: [b.address / 1024, (b.address + b.bytes) / 1024], buffer: b}));
  const label = ({raw: {buffer}}) => `${grouped(buffer.bytes)} bytes at ${grouped(buffer.address)}`;
  addChart(section(main, 'Unified buffer', 'The buffers of core 0.'), 60 + 22 * labels.length, 'bar',
    {labels, datasets: [{data, backgroundColor: '#a8cbe8', borderColor: PIPE_COLOURS.MTE2, borderWidth: 1, borderSkipped: false, minBarLength: 2}]},
    {indexAxis: 'y', scales: {x: axis('KiB', {min: 0, max: profile.detail.ub_bytes / 1024}), y: {ticks: {autoSkip: false}}},
     plugins: {legend: {display: false}, tooltip: {callbacks: {label}}}});
}

function showPipelines(launch) {
  for (const pipeline of profile.detail.pipelines.filter(p => p.kernel === launch.kernel)) {
    const box = section(main, `Vector function at ${place(pipeline)}`,
      `${grouped(pipeline.cycles)} cycles for ${grouped(pipeline.instructions)} instructions, limited by ${pipeline.limit}. The first ${pipeline.rows.length} are shown.`);
    const bars = (label, backgroundColor, range) => ({label, backgroundColor, data: pipeline.rows.map(range), grouped: false});
    addChart(add(box, 'div', '', 'scroll'), 90 + 14 * pipeline.rows.length, 'bar', {
      labels: pipeline.rows.map(row => `${row.name}  (line ${row.line}, ${row.unit})`),
      datasets: [bars('queued', WAIT_COLOUR, row => [row.dispatched, row.started]), bars('executing', PIPE_COLOURS.V, row => [row.started, row.done])],
    }, {indexAxis: 'y', scales: {x: axis('cycle', {position: 'top', beginAtZero: false}), y: {grid: {display: false}, ticks: {autoSkip: false, font: {size: 10}}}}});
  }
}

function show(index) {
  main.replaceChildren();
  if (report.launches.length > 1) {
    const menu = add(add(add(main, 'section'), 'label', 'Launch '), 'select');
    profile.launches.forEach((launch, i) => add(menu, 'option', `${i + 1}: ${launch.kernel}, ${launch.task_us.toFixed(2)} µs`));
    menu.selectedIndex = index;
    menu.onchange = () => show(menu.selectedIndex);
  }
  const launch = profile.launches[index];
  if (launch) showVerdict(launch, report.launches[index]);
  if (!launch) add(add(main, 'section'), 'h1', 'Nothing was launched.');
  if (report.findings) add(section(main, 'Findings'), 'pre', report.findings.trim());
  if (!launch?.timed) return;
  const pair = add(main, 'div', '', 'pair');
  showPipes(pair, launch, report.launches[index]);
  showRoofline(pair, launch);
  if (profile.detail.timeline.length) {
    const cut = profile.detail.timeline_cut ? ' It ends early: choose a part with --trace-window or --trace-cores.' : '';
    const box = section(main, 'Timeline', `Scroll to zoom, drag to pan, double-click to reset. Grey is waiting; arrows, when few enough, go from set to wait.${cut}`);
    drawTimeline(add(box, 'canvas', '', 'timeline'), profile.detail.timeline);
  }
  showSource(launch);
  showBuffers(launch);
  showPipelines(launch);
}

show(profile.launches.reduce((longest, launch, i) => launch.task_us > profile.launches[longest].task_us ? i : longest, 0));
