// Starts the page, from the data in it or from the server.
import {setUpCharts} from './charts.js';
import {Details} from './details.js';
import {byId, element, fill} from './dom.js';
import {clockTime, duration} from './format.js';
import {Server} from './live.js';
import {ClusterMap} from './map.js';
import {setUpMapBar} from './map_bar.js';
import {Panel} from './panel.js';
import {Session} from './session.js';
import {setUpShortcuts} from './shortcuts.js';
import {setUpTheme} from './theme.js';
import {Transport} from './transport.js';

/** @typedef {import('./record.js').PageData} PageData */

/** @param {PageData} data */
function showSummary({title = 'stowage up', start, length, figures, problems = []}) {
  document.title = `${title} · Stowage`;
  byId('title').textContent = title;
  byId('subtitle').textContent = `${duration(length)} from ${clockTime(start)}`;
  fill(
    byId('figures'),
    figures.map((figure) =>
      element(
        'div',
        figure.trouble ? 'trouble' : '',
        element('dt', '', figure.title),
        element('dd', 'value', figure.value),
        element('dd', 'detail', figure.detail),
      ),
    ),
  );
  const error = problems.find((problem) => problem.error);
  if (error) showBanner(error.text);
}

/** @param {string} text Empty for none. */
function showBanner(text) {
  Object.assign(byId('banner'), {textContent: text, hidden: !text});
}

/** @param {PageData} data @param {Server | null} server */
function openSession(data, server) {
  const session = new Session(data);
  byId('app').hidden = byId('search-box').hidden = false;
  session.watch(['summary'], () => showSummary(session.data));
  setUpCharts(session);
  const transport = new Transport(session);
  const details = new Details(session, server);
  const panel = new Panel(session, (thing) => details.open(thing));
  const map = new ClusterMap(session, () => {
    panel.show('details');
    byId('subject').focus();
  });
  setUpMapBar(session, map);
  setUpShortcuts(session, {transport, map, panel});
  return session;
}

function startPage() {
  /** @type {Session | null} */
  let session = null;
  setUpTheme(() => session && session.refreshPalette());
  /** @type {PageData | null} */
  const stored = JSON.parse(byId('data').textContent || 'null');
  if (stored) {
    session = openSession(stored, null);
    return;
  }
  const server = new Server();
  server.follow(
    (data) => {
      if (session) session.update(data);
      else session = openSession(data, server);
    },
    (state) => {
      byId('live').hidden = state !== 'live';
      byId('gate').hidden = state !== 'refused' || session !== null;
      if (state === 'lost') showBanner('The server does not answer. This is the last that it told.');
      else
        showBanner(state === 'refused' && session ? 'This is another server now. Open the link that it printed.' : '');
    },
  );
}

startPage();
