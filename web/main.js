// Starts the page, from the data in it or from the server.
import {setUpCharts} from './charts.js';
import {Details} from './details.js';
import {choosePage, openDocument} from './document.js';
import {byId, fill} from './dom.js';
import {clockTime, duration} from './format.js';
import {setUpIdleNodes} from './idle_nodes.js';
import {Server} from './live.js';
import {ClusterMap} from './map.js';
import {setUpMapBar} from './map_bar.js';
import {setUpMatches} from './matches.js';
import {Panel} from './panel.js';
import {setUpPanes} from './panes.js';
import {setUpPendingPods} from './pending_pods.js';
import {figureElement} from './sections.js';
import {Session} from './session.js';
import {setUpShortcuts} from './shortcuts.js';
import {setUpStockOuts} from './stock_outs.js';
import {setUpTheme} from './theme.js';
import {Transport} from './transport.js';

/** @typedef {import('./record.js').PageData} PageData */

/** @param {string} title @param {import('./sections.js').Figure[]} figures */
function showHeadlines(title, figures) {
  document.title = `${title} · Stowage`;
  fill(byId('title'), [title]);
  fill(byId('figures'), figures.map(figureElement));
}

/** @param {PageData} data */
function showSummary({title = 'stowage up', start, length, figures, problems = []}) {
  showHeadlines(title, figures);
  byId('subtitle').textContent = `${duration(length)} from ${clockTime(start)}`;
  const error = problems.find((problem) => problem.error);
  if (error) showBanner(error.text);
}

/** @param {import('./document.js').DocumentData} data */
function showDocument(data) {
  showHeadlines(data.title, data.figures);
  showBanner(data.error);
  return openDocument(data);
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
  setUpStockOuts(session);
  const transport = new Transport(session);
  const details = new Details(session, server);
  const panel = new Panel(session);
  for (const setUpList of [setUpMatches, setUpPendingPods, setUpIdleNodes])
    setUpList(session, panel, (thing) => details.open(thing));
  const map = new ClusterMap(session, () => {
    panel.raise('details');
    byId('subject').focus();
  });
  setUpPanes(session, panel, server);
  setUpMapBar(session, map, () => panel.raise('pending'));
  setUpShortcuts(session, {transport, map, panel});
  return {session, details};
}

/** @param {import('./live.js').ServerState} state @param {boolean} hasData */
function showServerState(state, hasData) {
  const age = hasData ? ' This is the last that it told.' : '';
  const banners = {
    live: '',
    lost: `The server does not answer: it has ended, is suspended or is busy.${age}`,
    failed: 'The page could not show the latest state, and no longer follows the server. Reload it.',
    refused: hasData ? 'This is another server now. Open the link that it printed.' : '',
  };
  byId('live').hidden = state !== 'live';
  byId('gate').hidden = state !== 'refused' || hasData;
  showBanner(banners[state]);
}

function startPage() {
  /** @type {ReturnType<typeof openSession> | null} */
  let opened = null;
  /** @type {ReturnType<typeof showDocument>} */
  let charts = null;
  setUpTheme(() => (opened ? opened.session.refreshPalette() : charts && charts.refreshPalette()));
  /** @type {PageData | import('./document.js').DocumentData | null} */
  const stored = JSON.parse(byId('data').textContent || 'null');
  if (stored) {
    const shown = 'sections' in stored ? choosePage(stored) : stored;
    if ('sections' in shown) charts = showDocument(shown);
    else opened = openSession(shown, null);
    return;
  }
  const server = new Server((state) => showServerState(state, opened !== null));
  byId('gate-stale').hidden = !server.key;
  server.follow((data) => {
    if (opened) opened.session.update(data);
    else opened = openSession(data, server);
    return opened.details.explain();
  });
}

startPage();
