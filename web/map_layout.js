// Where pools, zones, nodes and pods go on the map. Nothing here draws.

/**
 * @typedef {import('./seating.js').Pool} Pool
 * @typedef {import('./seating.js').Zone} Zone
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{width: number, height: number, gap: number, look: 'full' | 'named' | 'bare' | 'tile'}} CardSize
 * @typedef {Box & {zone: Zone, seats: number[], columns: number, grid: Box}} ZoneBox `grid` is its first card.
 * @typedef {Box & {pool: Pool, zones: ZoneBox[]}} PoolBox
 * @typedef {{pools: PoolBox[], height: number, size: CardSize}} MapLayout
 */

/**
 * Largest first. A tile is too small for pods, and shows only how full its node is.
 * @type {CardSize[]}
 */
export const CARD_SIZES = [
  {width: 290, height: 310, gap: 10, look: 'full'},
  {width: 280, height: 200, gap: 10, look: 'full'},
  {width: 220, height: 140, gap: 8, look: 'full'},
  {width: 150, height: 92, gap: 8, look: 'named'},
  {width: 112, height: 66, gap: 6, look: 'named'},
  {width: 88, height: 54, gap: 6, look: 'named'},
  {width: 58, height: 36, gap: 4, look: 'bare'},
  {width: 36, height: 24, gap: 3, look: 'bare'},
  {width: 13, height: 13, gap: 2, look: 'tile'},
  {width: 8, height: 8, gap: 1, look: 'tile'},
  {width: 6, height: 6, gap: 1, look: 'tile'},
];

export const MAP_SPACING = {margin: 14, poolHead: 28, zoneHead: 26, zonePad: 8, zoneGap: 8, narrowestZone: 170};

/**
 * @param {Zone} zone @param {number[]} seats @param {CardSize} size @param {{x: number, y: number, width: number}} room
 * @returns {ZoneBox}
 */
function layOutZone(zone, seats, size, {x, y, width}) {
  const {zoneHead, zonePad} = MAP_SPACING;
  const inner = width - 2 * zonePad + size.gap;
  const columns = Math.max(1, Math.floor(inner / (size.width + size.gap)));
  const cardWidth = size.look === 'tile' ? size.width : Math.floor(inner / columns) - size.gap;
  const rows = Math.ceil(seats.length / columns);
  const height = zoneHead + (rows > 0 ? rows * (size.height + size.gap) - size.gap + zonePad : 0);
  const grid = {x: x + zonePad, y: y + zoneHead, width: cardWidth, height: size.height};
  return {x, y, width, height, zone, seats, columns, grid};
}

/**
 * Pools one below the other, and each one's zones side by side.
 * @param {Pool[]} pools @param {(zone: Zone) => number[] | null} seatsOf Null leaves the zone out.
 * @param {CardSize} size @param {number} mapWidth @returns {MapLayout}
 */
export function layOutMap(pools, seatsOf, size, mapWidth) {
  const {margin, poolHead, zonePad, zoneGap, narrowestZone} = MAP_SPACING;
  const width = mapWidth - 2 * margin;
  const boxes = [];
  let y = 6;
  for (const pool of pools) {
    const zones = pool.zones.filter(seatsOf);
    if (zones.length === 0) continue;
    const fitting = Math.floor((width + zoneGap) / (Math.max(size.width + 2 * zonePad, narrowestZone) + zoneGap));
    const abreast = Math.max(1, Math.min(zones.length, fitting));
    const pitch = Math.floor((width + zoneGap) / abreast);
    /** @type {PoolBox} */
    const box = {x: margin, y, width, height: 0, pool, zones: []};
    y += poolHead;
    for (let first = 0; first < zones.length; first += abreast) {
      const row = zones
        .slice(first, first + abreast)
        .map((zone, i) =>
          layOutZone(zone, seatsOf(zone) || [], size, {x: margin + i * pitch, y, width: pitch - zoneGap}),
        );
      const height = Math.max(...row.map((zone) => zone.height));
      box.zones.push(...row.map((zone) => Object.assign(zone, {height})));
      y += height + zoneGap;
    }
    box.height = y - box.y;
    boxes.push(box);
  }
  return {pools: boxes, height: y + margin - zoneGap, size};
}

/** @param {ZoneBox} zone @param {CardSize} size @param {number} seat @returns {Box} */
export function cardBox({grid, columns}, size, seat) {
  return {
    x: grid.x + (seat % columns) * (grid.width + size.gap),
    y: grid.y + Math.floor(seat / columns) * (grid.height + size.gap),
    width: grid.width,
    height: grid.height,
  };
}

/**
 * The part of a card that stands for the node's room.
 * @param {Box} card @param {CardSize} size @returns {Box}
 */
export function holdBox({x, y, width, height}, {look}) {
  const [side, top, bottom] = look === 'full' ? [8, 28, 28] : look === 'named' ? [4, 20, 4] : [2, 2, 2];
  return {x: x + side, y: y + top, width: width - 2 * side, height: height - top - bottom};
}

/** @param {Box} box @param {number} x @param {number} y */
export function boxHolds(box, x, y) {
  return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

/**
 * Fills a box with boxes of these relative areas, largest first, as near to squares as strips allow.
 * @param {number[]} areas @param {Box} box
 */
function treemap(areas, {x, y, width, height}) {
  const scale = (width * height) / areas.reduce((sum, area) => sum + area, 0);
  /** @type {Box[]} */
  const boxes = [];
  for (let first = 0; first < areas.length;) {
    const isColumn = width >= height;
    const side = isColumn ? height : width;
    const worstRatio = (/** @type {number} */ last, /** @type {number} */ sum) => {
      const square = (sum * sum * scale) / (side * side);
      return Math.max(areas[first] / square, square / areas[last]);
    };
    let end = first + 1;
    let sum = areas[first];
    while (end < areas.length && worstRatio(end, sum + areas[end]) <= worstRatio(end - 1, sum)) sum += areas[end++];
    const depth = (sum * scale) / side;
    for (let along = 0; first < end; first++) {
      const length = (areas[first] / sum) * side;
      boxes.push(
        isColumn ? {x, y: y + along, width: depth, height: length} : {x: x + along, y, width: length, height: depth},
      );
      along += length;
    }
    if (isColumn) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return boxes;
}

/**
 * Each pod covers as much of the hold as it requests of the node, from the left. One that asks for nothing is a speck.
 * @param {import('./session.js').Session} session @param {number} node @param {Box} hold
 */
export function stow({run: {record, playback}, resource}, node, hold) {
  const shape = playback.shapeOf(node);
  const offered = (shape && shape[resource]) || 1;
  const leastShare = 0.005;
  const cargo = Array.from(playback.podsOn(node), (pod) => {
    const cast = record.pods.cast[playback.podShots[pod]];
    return {pod, cast, share: Math.max(record.casts[cast][resource] / offered, leastShare)};
  }).sort((a, b) => b.share - a.share || a.cast - b.cast || a.pod - b.pod);
  const shares = cargo.map(({share}) => share);
  const filled = Math.min(
    1,
    shares.reduce((sum, share) => sum + share, 0),
  );
  const room = {...hold, width: Math.max(4, hold.width * filled)};
  // Boxes that are wider than high have room for names.
  const stretch = 1.8;
  return treemap(shares, {x: 0, y: room.y, width: room.width / stretch, height: room.height}).map((box, i) => ({
    pod: cargo[i].pod,
    x: room.x + box.x * stretch,
    y: box.y,
    width: box.width * stretch,
    height: box.height,
  }));
}
