// Talks to the `stowage up` that served the page. See src/cli/up/live_page.h.

const KEY_ITEM = 'stowage-key';

/** Takes the key out of the address, where it would be seen and copied, and keeps it for this tab alone. */
function takeKey() {
  const given = new URLSearchParams(location.hash.slice(1)).get('key');
  try {
    if (!given) return sessionStorage.getItem(KEY_ITEM) || '';
    sessionStorage.setItem(KEY_ITEM, given);
    history.replaceState(null, '', location.pathname);
  } catch (error) {
    // Where storage is turned off, the address has to keep it.
  }
  return given || '';
}

export class Server {
  constructor() {
    this.key = takeKey();
    // A new link, pasted into this tab, loads nothing by itself.
    window.addEventListener('hashchange', () => location.reload());
  }

  /**
   * Null when it does not answer.
   * @private @param {string} part @param {Record<string, string>} query
   */
  async get(part, query) {
    try {
      const response = await fetch(`/report/${part}?${new URLSearchParams(query)}`, {
        headers: {Authorization: `Bearer ${this.key}`},
        cache: 'no-store',
        credentials: 'omit',
      });
      return {status: response.status, text: await response.text()};
    } catch (error) {
      return null;
    }
  }

  /** @param {'Pod' | 'Node'} kind @param {string} key */
  async explain(kind, key) {
    const [namespace, name] = kind === 'Pod' ? key.split('/') : ['', key];
    const answer = await this.get('explain', {kind, namespace, name});
    return answer ? answer.text : 'The server does not answer.';
  }

  /**
   * Asks for news until the key is refused. The longer that takes, the more seldom: the server has other work.
   * @param {(data: import('./record.js').PageData) => void} onData
   * @param {(state: 'live' | 'lost' | 'refused') => void} onState
   */
  async follow(onData, onState) {
    let revision = '';
    while (this.key) {
      const began = performance.now();
      const answer = document.hidden && revision ? undefined : await this.get('data', {revision});
      if (answer && answer.status === 401) break;
      const isGood = answer && answer.status === 200;
      if (answer !== undefined) onState(isGood ? 'live' : 'lost');
      if (answer && isGood) {
        const data = JSON.parse(answer.text);
        revision = data.revision;
        onData(data);
      }
      const pause = Math.min(Math.max(1000, 8 * (performance.now() - began)), 10000);
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    onState('refused');
  }
}
