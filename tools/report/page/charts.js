// The charts of one launch: its pipes, its rooflines, its threads, its buffers and its vector functions.

const coresOf = (launch, kind) => launch.core_times.filter(core => core.kind === kind);

function showPipes(parent, launch, texts, kind) {
  const cores = coresOf(launch, kind), total = sum(cores, core => core.cycles);
  if (!total) return;
  const title = coresOf(launch, 'cube').length ? `Pipes of the ${counted(cores.length, `${kind} core`)}` : 'Pipes';
  const box = addSection(parent, title, 'Shares of these cores\' time. A pipe that is neither busy nor waiting has no work.');
  const table = addTable(box, ['pipe', '', '#busy', '#waiting', 'longest wait']);
  for (const pipe of report.pipes.filter(pipe => cores[0][pipe])) {
    const [busy, waiting] = ['busy', 'waiting'].map(part => sum(cores, core => core[pipe][part]) / total);
    const {cells} = table.addRow([pipe, '', percent(busy), percent(waiting), '']);
    addTrack(Object.assign(cells[1], {className: 'wide'}), [[0, busy, pipeColour(pipe)], [busy, busy + waiting, 'var(--wait)']]);
    addLinked(cells[4], texts.waits[`${kind} ${pipe}`], launch.lines.filter(line => line.pipe === pipe && line.waiting));
  }
}

function showThreads(launch) {
  if (!launch.thread_lines.length) return;
  const box = addSection(main, 'Threads', 'Means for one warp at each line. A request to GM takes a sector for each 128 bytes that it touches, and one to UB ' +
      'a pass for each word in its fullest subbank. The wait is for earlier loads or in the queue of atomics, in cycles.');
  const table = addTable(box, ['line', 'kind', '#times', '#active lanes', '#instructions', '#sectors', '#cache hits', '#passes', '#wait']);
  const mean = (total, count) => count ? (total / count).toFixed(1) : '';
  for (const line of launch.thread_lines) {
    const {cells} = table.addRow(['', line.kind, grouped(line.steps), mean(line.lanes, line.steps), mean(line.instructions, line.steps),
      mean(line.sectors, line.gm_requests), line.kind === 'load' && line.sectors ? percent(line.cache_hits / line.sectors) : '',
      mean(line.subbank_passes, line.ub_requests), grouped((line.wait_cycles + line.atomic_cycles) / line.steps)]);
    addLink(cells[0], line);
  }
}

function showRooflines(parent, launch) {
  const {bound, instructions, cube_cycles} = launch, hasCube = cube_cycles > 0;
  showRoofline(parent, launch, {title: 'Roofline of the cube', work: cube_cycles, least_us: bound.cube_us, unit: 'cycles of Mmad', limit: 'the cube', pipe: 'M'});
  showRoofline(parent, launch, {title: hasCube ? 'Roofline of the vector cores' : 'Roofline', work: instructions, least_us: bound.vector_us,
                                unit: 'instructions', limit: 'vector issue', pipe: 'V'});
}

function showRoofline(parent, launch, {title, work, least_us, unit, limit, pipe}) {
  const kib = (launch.distinct_read_bytes + launch.distinct_written_bytes) / 1024, {memory_us} = launch.bound;
  if (!kib || !work || !least_us || !memory_us) return;
  const box = addSection(parent, title);
  const [x, y] = [work / kib, work / launch.task_us / 1000];
  const peak = work / least_us / 1000, slope = kib / memory_us / 1000, ridge = peak / slope;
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
  draw(svg, 'text', {x: 229, y: 214, 'text-anchor': 'middle'}, `${unit} per KiB of global memory`);
  draw(svg, 'text', {transform: 'translate(11 95) rotate(-90)', 'text-anchor': 'middle'}, `${unit} per ns`);
  const roof = `M56 ${yOf(10 ** across[0] * slope)}L${xOf(ridge)} ${yOf(peak)}H402`;
  draw(svg, 'path', {d: roof, fill: 'none', stroke: 'var(--faint)', 'stroke-width': 2});
  draw(svg, 'circle', {cx: xOf(x), cy: yOf(y), r: 6, fill: pipeColour(pipe)});
  addLegend(box, [[`this launch: ${+y.toPrecision(3)} per ns`, pipeColour(pipe)], [`limits of memory and of ${limit}`, 'var(--faint)']]);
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
  add(box, 'p', `${counted(buffers.length, 'buffer')} on core ${launch.core_times.findIndex(core => core.kind === 'vector')} take ${kib(used)} of ${kib(size)} in total (${percent(used / size)}).`);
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
