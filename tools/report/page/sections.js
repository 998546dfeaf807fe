// Puts the page together: errors first, then the chosen launch.

const LABELS = {error: 'error', warning: 'warning', advice: 'hint', allowed: 'allowed finding'};
const errors = profile.findings.filter(finding => finding.severity === 'error');

function addFinding(parent, finding) {
  const box = add(parent, 'div', '', `finding ${finding.severity}`);
  const addMessage = (at, label, text) => {
    const line = add(box, 'p');
    addLink(line, at);
    add(line, 'b', `${at.file ? ' ' : ''}${label}: `);
    addLinked(line, text, [finding, ...finding.notes]);
    if (codeAt(at)?.trim()) add(box, 'pre', codeAt(at).trim());
  };
  addMessage(finding, LABELS[finding.severity], `${finding.message} [${finding.kind}]`);
  finding.notes.forEach(note => addMessage(note, 'note', note.text));
  if (finding.fix) addMessage({}, 'fix', finding.fix);
  if (!finding.kernel) return;
  add(box, 'p', `In ${finding.kernel}; first on core ${finding.first_core}; ${counted(finding.count, 'time')} on ${counted(finding.cores, 'core')}.`, 'note');
}

function showErrors() {
  if (!errors.length) return;
  const box = Object.assign(add(main, 'section', '', 'error'), {role: 'alert'});
  add(box, 'h1', `${counted(errors.length, 'error')}: ${[...new Set(errors.map(error => error.kind))].join(', ')}`);
  add(box, 'p', 'Mend these first. Until then neither the results nor the times below can be trusted.');
  errors.forEach(error => addFinding(box, error));
}

function showOtherFindings() {
  const others = profile.findings.filter(finding => finding.severity !== 'error');
  if (!others.length) return;
  const tally = [...groupBy(others, finding => finding.severity)].map(([severity, list]) => counted(list.length, LABELS[severity]));
  const box = addSection(main, tally.join(', '));
  others.forEach(finding => addFinding(box, finding));
}

function showVerdict(index) {
  const launch = profile.launches[index], texts = report.texts[index], box = add(main, 'section');
  if (profile.launches.length > 1) {
    const menu = add(add(add(box, 'p'), 'label', 'Launch '), 'select');
    profile.launches.forEach(({kernel, timed, task_us}, i) => add(menu, 'option', `${i + 1}: ${kernel}${timed ? `, ${task_us.toFixed(2)} µs` : ''}`));
    menu.selectedIndex = index;
    menu.onchange = () => {
      show(menu.selectedIndex);
      main.querySelector('select').focus();
    };
  }
  add(box, errors.length ? 'h2' : 'h1', launch ? texts.verdict : 'Nothing was launched');
  add(box, 'p', launch ? texts.circumstances : 'The run did no work on the device, so there is nothing to time.', 'note');
  if (!launch) return;
  const list = add(box, 'ol');
  launch.advice.forEach((advice, i) => addLinked(add(list, 'li'), texts.advice[i], [advice]));
  for (const note of launch.notes) {
    const line = add(box, 'p', '', 'note');
    addLink(line, note);
    addLinked(line, `${note.file ? '  ' : ''}${note.text}`, [note]);
  }
}

function showTiling({tiling, blocks}) {
  const facts = [tiling.key && `key ${tiling.key}`, counted(blocks, 'block'), `${counted(tiling.workspace_bytes, 'byte')} of workspace`];
  const box = addSection(main, 'Tiling', facts.filter(Boolean).join(', '));
  const origins = {given: ' (given)', unset: ' (not set)'};
  add(box, 'pre', tiling.fields.map(({name, value, origin}) => `${name} = ${value}${origins[origin] ?? ''}`).join('\n'));
}

function show(index) {
  const launch = profile.launches[index], texts = report.texts[index];
  main.replaceChildren();
  cited.clear();
  showErrors();
  showVerdict(index);
  showOtherFindings();
  if (launch?.timed) {
    const pair = add(main, 'div', '', 'pair'), left = add(pair, 'div');
    for (const kind of ['cube', 'vector']) showPipes(left, launch, texts, kind);
    showCostliest(left, launch);
    const right = add(pair, 'div');
    showRooflines(right, launch);
    if (!right.children.length) right.remove();
    showThreads(launch);
    showTimeline(launch);
  }
  if (launch?.tiling) showTiling(launch);
  const source = addSection(main, 'Source');
  if (launch?.timed) {
    showBuffers(launch);
    showPipelines(launch);
  }
  showSource(source, launch, texts);
  document.title = `${errors.length ? `${counted(errors.length, 'error')} – ` : ''}${launch ? `${launch.kernel} – ` : ''}aicsim`;
}

// The longest launch, of those with errors if there are any.
const rank = launch => launch.task_us + (errors.some(error => error.kernel === launch.kernel) ? 1e15 : 0);
show(profile.launches.reduce((best, launch, i) => rank(launch) > rank(profile.launches[best]) ? i : best, 0));
