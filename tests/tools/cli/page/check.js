// Opens each page that the address lists in a frame as wide as a phone, uses it, and writes down what fails.
const log = text => document.querySelector('pre').append(text + '\n');

function checkAny(view, expect) {
  const page = view.document, all = selector => [...page.querySelectorAll(selector)];
  expect(!page.querySelector('.failure'), `the script failed: ${page.querySelector('.failure p')?.textContent}`);
  expect(all('h1').length === 1, 'there is one headline');
  for (const section of all('section')) {
    const [title, ...parts] = [...section.children].filter(part => !part.querySelector('select'));
    expect(parts.some(part => part.textContent.trim()), `"${title.textContent}" has content`);
  }
  expect(all('table').every(table => table.rows.length > 1), 'every table has rows');
  expect(!/\b(undefined|NaN|Infinity)\b/.test(all('section > :not(.scroll), td.number').map(part => part.textContent).join(' ')), 'every figure is known');
  expect(!all('h3').some(name => name.textContent.includes('could not be read')), 'every source file is there');
  for (const link of all('a')) {
    const row = page.getElementById(link.getAttribute('href').slice(1));
    expect(row?.cells[row.cells.length - 2].textContent === link.textContent.split(':').pop(), `${link.textContent} leads to its line`);
  }
  for (const walker = page.createTreeWalker(page.querySelector('main'), NodeFilter.SHOW_TEXT); walker.nextNode();) {
    const text = walker.currentNode;
    expect(text.parentNode.closest('a') || !/\.(asc|h|cc|cpp):\d/.test(text.data), `"${text.data}" is a link`);
  }
  expect(page.documentElement.scrollWidth <= 390, 'it fits 390 px');
  expect(!page.getElementById('injected') && !page.querySelector('img'), 'text stays text');
}

function checkTimed(view, expect) {
  const page = view.document, canvas = page.querySelector('canvas'), caption = page.querySelector('.toolbar p');
  const titles = [...page.querySelectorAll('h2')].map(title => title.textContent);
  for (const title of ['Pipes', 'Costliest lines', 'Timeline', 'Source', 'Unified buffer']) expect(titles.includes(title), `it has ${title}`);
  const changes = (what, action) => {
    const before = canvas.toDataURL();
    action();
    expect(canvas.toDataURL() !== before, `${what} redraws the timeline`);
  };
  const press = key => canvas.dispatchEvent(new view.KeyboardEvent('keydown', {key}));
  const {left, top} = canvas.getBoundingClientRect();
  const touch = (type, pointerId, x) => canvas.dispatchEvent(
      new view.PointerEvent(`pointer${type}`, {pointerId, pointerType: 'touch', clientX: left + x, clientY: top + 25}));
  expect(canvas.dispatchEvent(new view.WheelEvent('wheel', {deltaY: 100, cancelable: true})), 'the wheel scrolls the page');
  changes('an arrow key', () => press('ArrowRight'));
  expect(/^Core \d+, MTE2: /.test(caption.textContent), 'a slice names its core and pipe');
  changes('the plus key', () => press('+'));
  changes('a pinch', () => [touch('down', 1, 150), touch('down', 2, 200), touch('move', 2, 300), touch('up', 2, 300), touch('up', 1, 150)]);
  changes('a swipe', () => [touch('down', 1, 300), touch('move', 1, 150), touch('up', 1, 150)]);
  press('Enter');
  expect(page.querySelector('.source .target'), 'Enter leads to the slice\'s line');
}

const textOf = (view, selector) => [...view.document.querySelectorAll(selector)].map(part => part.textContent).join('\n');

const particular = {
  launches(view, expect) {
    expect(textOf(view, 'td').split('\n').includes('incoming'), 'a buffer has its variable\'s name');
    expect(textOf(view, '.function').includes('vector function, from the next line on'), 'a function has its own row');
    expect(textOf(view, '.pipeline a').includes('<img src=x>.asc:'), 'an instruction names its file');
    expect(textOf(view, 'p').includes('Cores 0, 1 of 2'), 'the longest launch is shown');
    Object.assign(view.document.querySelector('select'), {selectedIndex: 1}).onchange();
    expect(textOf(view, 'p').includes('Core 0 of 1'), 'the timeline follows the launch');
  },
  long(view, expect) {
    const {profile, slices} = JSON.parse(textOf(view, '#report'));
    const last = slices.rows.reduce((end, row) => Math.max(end, row[4]), 0);
    expect(new Set(slices.rows.map(row => row[1])).size < 4, 'cores are dropped');
    expect(last > 0.95 * profile.launches[0].cycles / profile.clock_mhz * 1000, 'time is not dropped');
  },
  race(view, expect) {
    expect(/^\d errors?: .*pipe-race/.test(textOf(view, 'section.error:first-child h1')), 'errors lead the page');
    expect(textOf(view, '.mark.error').includes('[pipe-race]'), 'the source marks the error');
  },
  deadlock: (view, expect) => expect(textOf(view, 'h1').includes('deadlock'), 'the deadlock leads the page'),
};

let checked = 0;
for (const name of location.search.slice(1).split(',').filter(name => name)) {
  const frame = Object.assign(document.createElement('iframe'), {src: `${name}.html`, width: 390, height: 700});
  frame.onload = () => {
    frame.onload = null;
    const expect = (holds, what) => holds || log(`FAILED in ${name}: ${what}`);
    if (!['untimed', 'host', 'deadlock'].includes(name)) checkTimed(frame.contentWindow, expect);
    checkAny(frame.contentWindow, expect);
    particular[name]?.(frame.contentWindow, expect);
    checkAny(frame.contentWindow, expect);
    log(`${++checked} pages checked`);
  };
  document.body.append(frame);
}
