// What every section is built from. Text only ever enters through text nodes, so a file's name or content stays text.
'use strict';
const main = document.querySelector('main');

addEventListener('error', event => {
  const box = add(main, 'section', '', 'error failure');
  add(box, 'h1', 'This page is incomplete, because its script failed');
  add(box, 'p', event.message);
  main.prepend(box);
});

const report = JSON.parse(document.getElementById('report').textContent);
const profile = report.profile;
const sources = new Map(report.sources);

const grouped = number => Math.round(number).toLocaleString('en-US');
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
const percent = share => `${(100 * share).toFixed(0)}%`;
const sum = (items, part) => items.reduce((total, item) => total + part(item), 0);
const largest = (items, part) => items.reduce((most, item) => Math.max(most, part(item)), 0);
const colour = index => `var(--colour${index % 8})`;
const pipeColour = pipe => colour(report.pipes.indexOf(pipe));

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

// Round values, about `count` of them.
function ticks(from, to, count) {
  const rough = (to - from) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(multiple => multiple * power >= rough);
  const first = Math.ceil(from / step);
  return Array.from({length: Math.floor(to / step) - first + 1}, (_, i) => (first + i) * step);
}

function add(parent, tag, text = '', className = '') {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text}, className && {className}));
}

function addSection(parent, title, note) {
  const box = add(parent, 'section');
  add(box, 'h2', title);
  if (note) add(box, 'p', note, 'note');
  return box;
}

// A heading that starts with # is over numbers.
function addTable(parent, headings, className) {
  const table = add(add(parent, 'div', '', 'scroll'), 'table', '', className);
  const classes = headings.map(heading => heading.startsWith('#') ? 'number' : '');
  const head = add(table, 'tr');
  headings.forEach((heading, i) => add(head, 'th', heading.replace('#', ''), classes[i]));
  const addRow = cells => {
    const row = add(table, 'tr');
    cells.forEach((cell, i) => add(row, 'td', cell, classes[i]));
    return row;
  };
  return {head, addRow};
}

// Bars on a scale from 0 to 1, each given as [from, to, colour, tooltip].
function addTrack(parent, bars) {
  const track = add(parent, 'div', '', 'track');
  for (const [from, to, background, title = ''] of bars) {
    const bar = Object.assign(add(track, 'div'), {title});
    Object.assign(bar.style, {left: `${100 * from}%`, width: `${100 * (to - from)}%`, background});
  }
  return track;
}

function addScale(parent, labels) {
  const scale = add(parent, 'div', '', 'scale note');
  labels.forEach(label => add(scale, 'span', label));
}

function addSwatch(parent, background) {
  const swatch = add(parent, 'span', '', 'swatch');
  swatch.style.background = background;
  parent.prepend(swatch);
}

function addLegend(parent, entries) {
  const legend = add(parent, 'p', '', 'legend note');
  for (const [label, background] of entries) addSwatch(add(legend, 'span', label), background);
}

// Links. The source is drawn last, and shows every line that has been cited.

const cited = new Map();
const fileNames = [...sources.keys()];
const baseName = file => file.split('/').pop();
const anchorOf = at => `source-${fileNames.indexOf(at.file)}-${at.line}`;
const codeAt = at => sources.get(at.file)?.[at.line - 1];

function cite(at) {
  if (!at.file) return;
  if (!cited.has(at.file)) cited.set(at.file, new Set());
  cited.get(at.file).add(at.line);
}

function addLink(parent, at) {
  if (!at.file) return;
  cite(at);
  Object.assign(add(parent, 'a', `${baseName(at.file)}:${at.line}`), {href: `#${anchorOf(at)}`, title: at.file});
}

const escaped = text => text.replace(/[^\w]/g, '\\$&');
const PLACES = new RegExp(`(?<![\\w.-])(${fileNames.map(file => escaped(baseName(file))).join('|') || '(?!)'}):(\\d+)`, 'g');

// Text whose every FILE:LINE becomes a link. Where files share a name, `near` lists the likeliest places.
function addLinked(parent, text, near = []) {
  let done = 0;
  for (const match of text.matchAll(PLACES)) {
    const [whole, name] = match, line = +match[2];
    const file = [...near.filter(at => at.line === line), ...near].map(at => at.file).concat(fileNames)
        .find(candidate => baseName(candidate) === name);
    parent.append(text.slice(done, match.index));
    addLink(parent, {file, line});
    done = match.index + whole.length;
  }
  parent.append(text.slice(done));
  return parent;
}

main.addEventListener('click', event => {
  const target = document.getElementById(event.target.closest('a')?.getAttribute('href').slice(1));
  if (!target) return;
  main.querySelector('.target')?.classList.remove('target');
  target.classList.add('target');
  if (location.protocol !== 'about:') return;
  event.preventDefault();  // In a notebook's frame, the link would load the notebook.
  target.scrollIntoView();
});
