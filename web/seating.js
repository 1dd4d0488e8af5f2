// Where on the map each node sits. A node keeps its seat for as long as it stays, so that nothing jumps as time moves.

/**
 * @typedef {{name: string, seats: number}} Zone `seats` is the most nodes that it ever has.
 * @typedef {{name: string, number: number, zones: Zone[], prefix: string}} Pool Its nodes' names begin with `prefix`.
 */

/** @param {{name: string}} a @param {{name: string}} b */
function byNameWithEmptyLast(a, b) {
  return Number(a.name === '') - Number(b.name === '') || (a.name < b.name ? -1 : 1);
}

/** @param {string} a @param {string} b */
function sharedStart(a, b) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return a.slice(0, length);
}

export class Seating {
  /** @param {import('./record.js').RunRecord} record */
  constructor(record) {
    /** @type {Pool[]} */
    this.pools = [];
    /**
     * By shape.
     * @type {{pool: Pool, zone: Zone}[]}
     */
    this.places = [];
    /** By node shot. */
    this.seats = new Int32Array(record.nodes.node.length);
    this.findPlaces(record.shapes);
    this.seatNodes(record);
  }

  /** @private @param {import('./record.js').Shape[]} shapes */
  findPlaces(shapes) {
    /** @type {Map<string, Pool>} */
    const pools = new Map();
    shapes.forEach((shape, number) => {
      if (!shape) return;
      const pool = pools.get(shape.pool) || {
        name: shape.pool,
        number: 0,
        zones: /** @type {Zone[]} */ ([]),
        prefix: '',
      };
      pools.set(shape.pool, pool);
      let zone = pool.zones.find(({name}) => name === shape.zone);
      if (!zone) pool.zones.push((zone = {name: shape.zone, seats: 0}));
      this.places[number] = {pool, zone};
    });
    this.pools = [...pools.values()].sort(byNameWithEmptyLast);
    this.pools.forEach((pool, number) => {
      pool.number = number;
      pool.zones.sort(byNameWithEmptyLast);
    });
  }

  /** @private @param {import('./record.js').RunRecord} record */
  seatNodes({nodes, nodeNames}) {
    /** @type {Map<Zone, {isTaken: boolean[], firstFree: number}>} */
    const plans = new Map();
    const planOf = (/** @type {Zone} */ zone) => {
      const plan = plans.get(zone) || {isTaken: [], firstFree: 0};
      plans.set(zone, plan);
      return plan;
    };
    const named = new Set();
    nodes.shape.forEach((shape, shot) => {
      const before = nodes.before[shot];
      const from = before < 0 ? undefined : this.places[nodes.shape[before]];
      const to = this.places[shape];
      if (from && to && from.zone === to.zone) {
        this.seats[shot] = this.seats[before];
        return;
      }
      if (from) {
        const plan = planOf(from.zone);
        plan.isTaken[this.seats[before]] = false;
        plan.firstFree = Math.min(plan.firstFree, this.seats[before]);
      }
      if (!to) return;
      const plan = planOf(to.zone);
      while (plan.isTaken[plan.firstFree]) plan.firstFree++;
      plan.isTaken[(this.seats[shot] = plan.firstFree)] = true;
      to.zone.seats = plan.isTaken.length;
      const name = nodeNames[nodes.node[shot]];
      to.pool.prefix = named.has(to.pool) ? sharedStart(to.pool.prefix, name) : name;
      named.add(to.pool);
    });
    for (const pool of this.pools) {
      // The end of an address alone would read as a count.
      const end = pool.prefix.startsWith('ip-') ? 'ip-'.length : pool.prefix.lastIndexOf('-') + 1;
      pool.prefix = pool.prefix.slice(0, end);
    }
  }

  /**
   * Each zone's nodes by seat, with zero for an empty seat. Those that `isShown` picks move together.
   * @param {import('./playback.js').Playback} playback @param {((node: number) => boolean) | null} isShown
   */
  at(playback, isShown) {
    /** @type {Map<Zone, number[]>} */
    const rows = new Map();
    for (const pool of this.pools) for (const zone of pool.zones) rows.set(zone, new Array(zone.seats).fill(0));
    playback.nodeShots.forEach((shot, node) => {
      const place = shot < 0 ? undefined : this.places[playback.record.nodes.shape[shot]];
      if (place) /** @type {number[]} */ (rows.get(place.zone))[this.seats[shot]] = node;
    });
    const mostEmptySeats = 60;
    for (const [zone, seats] of rows) {
      let end = seats.length;
      while (end > 0 && seats[end - 1] === 0) end--;
      if (seats.length - end > mostEmptySeats) seats.length = end;
      if (isShown)
        rows.set(
          zone,
          seats.filter((node) => node > 0 && isShown(node)),
        );
    }
    return rows;
  }
}
