// The charts of one launch: its pipes, its roofline, its buffers and its vector functions.

function showPipes(parent, launch, texts) {
  const box = addSection(parent, 'Pipes', 'Shares of the time of all the cores that have the pipe. A pipe that is neither busy nor waiting has no work.');
  const table = addTable(box, ['pipe', '', '#busy', '#waiting', 'longest wait']);
  for (const pipe of report.pipes) {
    const total = sum(launch.core_times, core => core[pipe] ? core.cycles : 0);
    if (!total) continue;
    const [busy, waiting] = ['busy', 'waiting'].map(part => sum(launch.core_times, core => core[pipe]?.[part] ?? 0) / total);
    const {cells} = table.addRow([pipe, '', percent(busy), percent(waiting), '']);
    addTrack(Object.assign(cells[1], {className: 'wide'}), [[0, busy, pipeColour(pipe)], [busy, busy + waiting, 'var(--wait)']]);
    addLinked(cells[4], texts.waits[pipe], launch.lines.filter(line => line.pipe === pipe && line.waiting));
  }
}

function showRoofline(parent, launch) {
  const kib = (launch.distinct_read_bytes + launch.distinct_written_bytes) / 1024;
  const {memory_us} = launch.bound, vector_us = Math.max(launch.bound.vector_us, launch.bound.cube_us ?? 0);
  if (!kib || !launch.instructions || !vector_us || !memory_us) return;
  const box = addSection(parent, 'Roofline');
  const [x, y] = [launch.instructions / kib, launch.instructions / launch.task_us / 1000];
  const peak = launch.instructions / vector_us / 1000, slope = kib / memory_us / 1000, ridge = peak / slope;
  const decades = (low, high) => [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const across = decades(Math.min(x, ridge) / 3, Math.max(x, ridge) * 3);
  const up = decades(Math.min(y / 2, 10 ** across[0] * slope), Math.max(y, peak) * 1.5);
  const scale = ([low, high], start, length) => value => start + (Math.log10(value) - low) / (high - low) * length;
  const xOf = scale(across, 56, 346), yOf = scale(up, 180, -170);

  const draw = (within, tag, attributes, text = '') => {
    const shape = within.appendChild(document.createElementNS('http://www.w3.org/2000/svg', tag));
    Object.entries(attributes).forEach(([name, value]) => shape.setAttribute(name, value));
    return Object.assign(shape, {textContent: text});
  };
  const svg = draw(box, 'svg', {viewBox: '0 0 420 220', role: 'img', 'aria-label': 'Roofline'});
  const powers = ([low, high]) => Array.from({length: high - low + 1}, (_, i) => +`1e${low + i}`);
  for (const value of powers(across)) {
    draw(svg, 'path', {d: `M${xOf(value)} 10V180`, stroke: 'var(--rule)'});
    draw(svg, 'text', {x: xOf(value), y: 195, 'text-anchor': 'middle'}, value);
  }
  for (const value of powers(up)) {
    draw(svg, 'path', {d: `M56 ${yOf(value)}H402`, stroke: 'var(--rule)'});
    draw(svg, 'text', {x: 51, y: yOf(value) + 4, 'text-anchor': 'end'}, value);
  }
  draw(svg, 'text', {x: 229, y: 214, 'text-anchor': 'middle'}, 'instructions per KiB of global memory');
  draw(svg, 'text', {transform: 'translate(11 95) rotate(-90)', 'text-anchor': 'middle'}, 'instructions per ns');
  const roof = `M56 ${yOf(10 ** across[0] * slope)}L${xOf(ridge)} ${yOf(peak)}H402`;
  draw(svg, 'path', {d: roof, fill: 'none', stroke: 'var(--faint)', 'stroke-width': 2});
  draw(svg, 'circle', {cx: xOf(x), cy: yOf(y), r: 6, fill: pipeColour('V')});
  addLegend(box, [[`this launch: ${+y.toPrecision(3)} per ns`, pipeColour('V')], ['limits of memory and of vector issue', 'var(--faint)']]);
}

// The variable that a buffer's line gives it.
function bufferName(buffer) {
  const code = codeAt(buffer)?.replace(/\/\/.*/, '') ?? '';
  const forms = [/\bInitBuf(?:fer|Pool)\s*\(\s*(?:this->)?([^,]+),/, /^\s*(?:const\s+)?[\w:]+(?:\s*<.*?>)?\s+(\w+)\s*[({]/,
                 /\b__ubuf__\b[^=(]*?(\w+)\s*\[/, /(\w+)(?:\[[^\]]*\])*\s*=[^=]/];
  return forms.map(form => code.match(form)?.[1].trim()).find(name => name) ?? buffer.what;
}

function showBuffers(launch) {
  const buffers = profile.detail.buffers.filter(buffer => buffer.kernel === launch.kernel), size = profile.detail.ub_bytes;
  if (!buffers.length) return;
  let used = 0, end = 0;
  for (const {address, bytes} of [...buffers].sort((a, b) => a.address - b.address)) {
    used += Math.max(address + bytes - Math.max(address, end), 0);
    end = Math.max(end, address + bytes);
  }
  const kib = bytes => `${+(bytes / 1024).toFixed(2)} KiB`;
  const box = addSection(main, 'Unified buffer');
  add(box, 'p', `${counted(buffers.length, 'buffer')} on core 0 take ${kib(used)} of ${kib(size)} in total (${percent(used / size)}).`);
  const groups = [...groupBy(buffers, placeKey).values()];
  const barsOf = (group, i) => group.map(buffer => [buffer.address / size, (buffer.address + buffer.bytes) / size, colour(i),
    `${bufferName(buffer)}: ${counted(buffer.bytes, 'byte')} at ${grouped(buffer.address)}`]);
  const map = addTrack(box, groups.flatMap(barsOf));
  map.style.height = '26px';
  for (const bar of map.children) bar.style.boxShadow = 'inset -1px 0 var(--card)';
  addScale(box, [0, size / 2, size].map(kib));
  const table = addTable(box, ['variable', 'kind', 'made at', '#buffers', '#size']);
  groups.forEach((group, i) => {
    const {cells} = table.addRow([bufferName(group[0]), group[0].what, '', group.length, kib(sum(group, buffer => buffer.bytes))]);
    addSwatch(cells[0], colour(i));
    addLink(cells[2], group[0]);
  });
}

function showPipelines(launch) {
  const pipelines = profile.detail.pipelines.filter(pipeline => pipeline.kernel === launch.kernel && pipeline.rows.length);
  if (!pipelines.length) return;
  const box = addSection(main, 'Vector functions', 'The first instructions of each, as they pass through the vector unit.');
  addLegend(box, [['queued', 'var(--wait)'], ['executing', pipeColour('V')]]);
  const costliest = Math.max(...pipelines.map(pipeline => pipeline.cycles));
  for (const pipeline of pipelines) {
    const details = add(box, 'details'), summary = add(details, 'summary');
    details.open = pipeline === pipelines.find(({cycles}) => cycles === costliest);
    addLink(summary, pipeline);
    summary.append(`: ${counted(pipeline.cycles, 'cycle')} for ${counted(pipeline.instructions, 'instruction')}, limited by ${pipeline.limit}`);
    const last = largest(pipeline.rows, row => row.done) || 1;
    const table = addTable(details, ['instruction', 'unit', 'line', ''], 'pipeline');
    addScale(table.head.cells[3], [0, last / 2, last].map(cycles => counted(cycles, 'cycle')));
    for (const row of pipeline.rows) {
      const {cells} = table.addRow([row.name, row.unit, '', '']);
      addLink(cells[2], row);
      addTrack(Object.assign(cells[3], {className: 'wide'}), [
        [row.dispatched / last, row.started / last, 'var(--wait)', `queued from cycle ${row.dispatched}`],
        [row.started / last, row.done / last, pipeColour('V'), `executing from cycle ${row.started} to ${row.done}`]]);
    }
  }
}
