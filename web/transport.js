// The time slider, and the buttons that play and step.
import {byId, element, fill} from './dom.js';
import {clockTime, duration} from './format.js';

export class Transport {
  /** @param {import('./session.js').Session} session */
  constructor(session) {
    this.session = session;
    this.slider = /** @type {HTMLInputElement} */ (byId('slider'));
    this.isPlaying = false;
    this.animation = 0;
    byId('play').addEventListener('click', () => this.togglePlay());
    byId('previous').addEventListener('click', () => this.step(-1));
    byId('next').addEventListener('click', () => this.step(1));
    this.slider.addEventListener('input', () => this.slide(Number(this.slider.value)));
    this.slider.addEventListener('keydown', (event) => this.onSliderKey(event));
    session.watch(['summary'], () => this.showSteps());
    session.watch(['time'], () => this.showTime());
  }

  /** @private @param {number} time */
  slide(time) {
    this.setPlaying(false);
    this.session.goTo(time >= this.session.data.length ? time : Math.round(time / 1000) * 1000);
  }

  /** @param {1 | -1} direction */
  step(direction) {
    this.setPlaying(false);
    this.session.step(direction);
  }

  /**
   * A slider's own arrows would move by a millisecond.
   * @private @param {KeyboardEvent} event
   */
  onSliderKey(event) {
    const direction = ['ArrowRight', 'ArrowUp'].includes(event.key) ? 1 : -1;
    if (!event.key.startsWith('Arrow') || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.step(direction);
  }

  togglePlay() {
    if (!this.isPlaying && this.session.isAtEnd) this.session.goToFrame(0);
    this.setPlaying(!this.isPlaying);
  }

  /** @private @param {boolean} isPlaying */
  setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    byId('play').setAttribute('aria-pressed', String(isPlaying));
    cancelAnimationFrame(this.animation);
    if (!isPlaying) return;
    const {session} = this;
    // A run takes from four seconds to a minute, by how much happens in it.
    const showTime = Math.min(Math.max(session.run.record.lastFrame * 400, 4000), 60000);
    let last = performance.now();
    const advance = (/** @type {number} */ now) => {
      session.goTo(session.time + (Math.min(Math.max(now - last, 0), 250) / showTime) * session.data.length);
      last = now;
      if (session.isAtEnd) this.setPlaying(false);
      else this.animation = requestAnimationFrame(advance);
    };
    this.animation = requestAnimationFrame(advance);
  }

  /**
   * A mark for each step of the Scenario.
   * @private
   */
  showSteps() {
    const {length} = this.session.data;
    const places = this.session.run.record.timeline
      .filter((entry) => entry.step)
      .map((entry) => Math.round((entry.time / (length || 1)) * 500) / 5);
    this.slider.max = String(length);
    fill(
      byId('marks'),
      [...new Set(places)].map((place) => {
        const mark = element('i', '');
        mark.style.left = `${place}%`;
        return mark;
      }),
    );
  }

  /** @private */
  showTime() {
    const {time, data, isLive, isAtEnd} = this.session;
    this.slider.value = String(Math.round(time));
    this.slider.setAttribute('aria-valuetext', `${duration(time)} of ${duration(data.length)}`);
    this.slider.style.setProperty('--done', `${data.length ? (100 * time) / data.length : 0}%`);
    byId('elapsed').textContent = duration(time);
    byId('length').textContent = isLive && isAtEnd ? 'now' : `of ${duration(data.length)}`;
    byId('clock').textContent = clockTime(data.start + time);
  }
}
