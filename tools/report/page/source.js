// The source: what each line cost, with the findings and the advice marked where they apply.

const placeKey = at => `${at.line} ${at.file}`;

// A vector function is booked to its first statement. Here it is a row of its own, and its statements have their shares.
function costsOf(launch) {
  const functions = groupBy(launch.functions, placeKey);
  const isOwnRow = line => line.pipe === 'V' && functions.get(placeKey(line))?.some(
      f => line.api === 'vector function' || f.lines.some(inner => placeKey(inner) !== placeKey(f)));
  const cores = {cube: coresOf(launch, 'cube').length, vector: coresOf(launch, 'vector').length};
  const costs = launch.lines.map(line => ({...line, isFunction: isOwnRow(line), cores: cores[line.kind]}));
  const inner = costs.filter(cost => cost.isFunction).flatMap(cost => functions.get(placeKey(cost))).flatMap(f => f.lines)
      .map(line => ({...line, cores: cores.vector}));
  return {costs, inner};
}

function showCostliest(parent, launch) {
  const {costs} = costsOf(launch), hasPath = costs.some(cost => cost.critical > 0);
  const box = addSection(parent, 'Costliest lines');
  const top = part => [...costs].sort((a, b) => b[part] - a[part]).slice(0, 5).filter(cost => cost[part] > 0);
  const table = addTable(box, ['line', 'call', 'pipe', '#busy', ...hasPath ? ['#critical'] : []]);
  for (const cost of new Set([...top('critical'), ...top('busy')])) {
    const shares = [cost.busy / cost.cores, ...hasPath ? [cost.critical] : []].map(cycles => percent(cycles / launch.cycles));
    addLink(table.addRow(['', cost.api, cost.pipe, ...shares]).cells[0], cost);
  }
  add(box, 'p', 'Both are shares of the launch\'s cycles. Busy is how much the line lengthens its pipe\'s work, on the mean core of its kind: ' +
      'of copies that overlap, the first is charged the wait for memory and each later one only what it adds.', 'note');
  add(box, 'p', hasPath ?
    'The critical path is the chain of work, each step held up by the one before, that ends the slowest core. A copy on it counts ' +
      'from its start to its end, and work beside it counts nothing. Shorten what is on this path first.' :
    'This launch was too long for its critical path to be found.', 'note');
}

function marksOf(launch, texts) {
  const findings = profile.findings.filter(finding => !launch || finding.kernel === launch.kernel || finding.severity === 'error');
  return [
    ...findings.flatMap(finding => [
      {...finding, tone: finding.severity, label: LABELS[finding.severity], text: `${finding.message} [${finding.kind}]`},
      ...finding.notes.map(note => ({...note, tone: finding.severity, label: `note on the ${finding.kind}`}))]),
    ...(launch?.advice ?? []).map((advice, i) => (
      {...advice, tone: 'advice', label: `advice ${i + 1}`, text: texts.advice[i].replace(/^\S.*?:\d+\s+/, '')})),
    ...(launch?.notes ?? []).map(note => ({...note, tone: 'advice', label: 'note'})),
  ].filter(mark => mark.file);
}

function showFile(box, file, launch, {costs, inner, marks}) {
  const CONTEXT = 3, code = sources.get(file) ?? [], timed = launch?.timed;
  const byLine = items => groupBy(items.filter(item => item.file === file), item => item.line);
  const [costsAt, innerAt, marksAt] = [costs, inner, marks].map(byLine);
  add(box, 'h3', code.length ? file : `${file} (its text could not be read)`);
  const headings = timed ? ['#busy', '#waiting', '#critical', ...innerAt.size ? ['#within'] : []] : [];
  const table = addTable(box, [...headings, '#line', ''], 'source');

  const addCostRow = (here, within, number, text) => {
    const perCore = (items, part) => sum(items, item => item[part] / item.cores);
    const cycles = timed ? [perCore(here, 'busy'), perCore(here, 'waiting'), sum(here, cost => cost.critical), perCore(within, 'cycles')] : [];
    const row = table.addRow([...headings.map((_, i) => cycles[i] >= 0.5 ? grouped(cycles[i]) : ''), number, text]);
    headings.forEach((heading, i) => {
      if (heading === '#waiting' || !cycles[i]) return;
      row.cells[i].classList.add('heated');
      row.cells[i].style.background = `rgba(var(--heat), ${0.7 * Math.sqrt(Math.min(cycles[i] / launch.cycles, 1))})`;
    });
    return row;
  };
  const addWideRow = className => Object.assign(add(Object.assign(table.addRow([]), {className}), 'td'), {colSpan: headings.length + 2});
  const addLine = number => {
    const here = costsAt.get(number) ?? [], functions = here.filter(cost => cost.isFunction);
    for (const f of functions) {
      addCostRow([f], [], '', `${f.api}, from the next line on: ${counted(f.calls, 'call')} in all`).className = 'function';
    }
    const row = addCostRow(here.filter(cost => !cost.isFunction), innerAt.get(number) ?? [], number, code[number - 1] ?? here[0]?.api ?? '');
    row.id = anchorOf({file, line: number});
    for (const mark of marksAt.get(number) ?? []) {
      const text = add(addWideRow(`mark ${mark.tone}`), 'div');
      add(text, 'b', `${mark.label}: `);
      addLinked(text, mark.text, [mark]);
    }
    return row;
  };
  const addGap = (first, end) => {
    if (!code.length || first >= end) return;
    const cell = addWideRow('');
    add(cell, 'button', `show ${counted(end - first, 'more line')}`).onclick = () => {
      for (let number = first; number < end; ++number) cell.parentNode.before(addLine(number));
      cell.parentNode.remove();
    };
  };

  const near = line => Array.from({length: 2 * CONTEXT + 1}, (_, i) => line - CONTEXT + i).filter(n => n >= 1 && n <= code.length);
  let next = 1;
  for (const number of [...new Set([...cited.get(file)].flatMap(line => [line, ...near(line)]))].sort((a, b) => a - b)) {
    addGap(next, number);
    addLine(number);
    next = number + 1;
  }
  addGap(next, code.length);
}

// Call it when all else is on the page.
function showSource(box, launch, texts) {
  const parts = {...launch?.timed ? costsOf(launch) : {costs: [], inner: []}, marks: marksOf(launch, texts)};
  Object.values(parts).flat().forEach(cite);
  if (!cited.size) return box.remove();
  if (launch?.timed) {
    add(box, 'p', 'In cycles. Busy and critical are defined under Costliest lines. Waiting is how long the line held its pipe up, on the mean core.' +
        (parts.inner.length ? ' Within splits a vector function\'s cycles among its statements.' : ''), 'note');
  }
  const weight = file => sum([...parts.costs, ...parts.inner].filter(cost => cost.file === file), cost => cost.busy ?? cost.cycles);
  for (const file of [...cited.keys()].sort((a, b) => weight(b) - weight(a))) showFile(box, file, launch, parts);
}
