// Talks to the `stowage up` that served the page. See src/cli/up/live_page.h.

/** @typedef {'live' | 'lost' | 'refused' | 'failed'} ServerState */

const KEY_ITEM = 'stowage-key';
// A suspended server takes connections and never answers. These are the milliseconds until the page says so, and until
// it asks anew. A busy server would only be slowed by being asked again soon.
const LATE_AFTER = 4000;
const GIVE_UP_AFTER = 60000;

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
  /** @param {(state: ServerState) => void} onState Hears of each change. */
  constructor(onState) {
    this.key = takeKey();
    this.onState = onState;
    /** @type {ServerState | null} */
    this.state = null;
    // A new link, pasted into this tab, loads nothing by itself.
    window.addEventListener('hashchange', () => location.reload());
  }

  /** @private @param {ServerState} state */
  setState(state) {
    if (state === this.state || this.state === 'refused' || this.state === 'failed') return;
    this.state = state;
    this.onState(state);
  }

  /**
   * The text of the answer, or null if there is none to show.
   * @param {string} part @param {Record<string, string>} query
   */
  async get(part, query) {
    const request = new AbortController();
    const timers = [
      setTimeout(() => this.setState('lost'), LATE_AFTER),
      setTimeout(() => request.abort(), GIVE_UP_AFTER),
    ];
    try {
      const response = await fetch(`/report/${part}?${new URLSearchParams(query)}`, {
        headers: {Authorization: `Bearer ${this.key}`},
        cache: 'no-store',
        credentials: 'omit',
        signal: request.signal,
      });
      const text = await response.text();
      if (response.status === 401) this.setState('refused');
      // A failure of another part shows in that part alone.
      else if (part === 'data') this.setState(response.ok ? 'live' : 'lost');
      return response.ok ? text : null;
    } catch (error) {
      this.setState('lost');
      return null;
    } finally {
      timers.forEach(clearTimeout);
    }
  }

  /** @param {'Pod' | 'Node'} kind @param {string} key */
  explain(kind, key) {
    const [namespace, name] = kind === 'Pod' ? key.split('/') : ['', key];
    return this.get('explain', {kind, namespace, name});
  }

  /**
   * Asks for news until the key is refused or the page fails to show them. The longer a round takes, the more seldom:
   * the server has other work.
   * @param {(data: import('./record.js').PageData) => Promise<void>} onData What it asks counts as part of the round.
   */
  async follow(onData) {
    if (!this.key) this.setState('refused');
    let revision = '';
    let lastSpent = 0;
    while (this.state !== 'refused') {
      const began = performance.now();
      const text = document.hidden && revision ? null : await this.get('data', {revision});
      if (text !== null) {
        try {
          const data = JSON.parse(text);
          revision = data.revision;
          await onData(data);
        } catch (error) {
          this.setState('failed');
          throw error;
        }
      }
      const spent = performance.now() - began;
      // One late round tells of a server that was suspended, and two of one that is slow.
      const work = spent > LATE_AFTER ? Math.min(spent, lastSpent) : spent;
      lastSpent = spent;
      await new Promise((resolve) => setTimeout(resolve, Math.min(Math.max(1000, 8 * work), 10000)));
    }
  }
}
