// The numbers of the charts, frame by frame.
import {lacksNode, takesRoom} from './record.js';

// Further pools are counted together with the last of these.
export const MOST_POOLS_CHARTED = 8;

/** @param {import('./record.js').RunRecord} record @param {import('./seating.js').Seating} seating */
export function seriesOf({frames, nodes, pods, shapes, casts, nodeNames}, seating) {
  const column = () => new Float64Array(frames.times.length);
  const bands = Math.min(seating.pools.length, MOST_POOLS_CHARTED);
  const series = {
    nodes: Array.from({length: bands}, column),
    cost: Array.from({length: bands}, column),
    unpriced: Array.from({length: bands}, column),
    pending: column(),
    cpu: column(),
    memory: column(),
  };
  const byBand = () => new Float64Array(bands);
  const now = {nodes: byBand(), cost: byBand(), unpriced: byBand(), pending: 0};
  const tally = () => ({offered: 0, requested: 0, byNode: new Float64Array(nodeNames.length)});
  const cpu = tally();
  const memory = tally();
  const isPresent = new Uint8Array(nodeNames.length);

  /** @param {number} shot @param {number} sign */
  function countNode(shot, sign) {
    const shape = shot < 0 ? null : shapes[nodes.shape[shot]];
    if (!shape) return;
    const node = nodes.node[shot];
    const band = Math.min(seating.places[nodes.shape[shot]].pool.number, bands - 1);
    isPresent[node] = sign > 0 ? 1 : 0;
    now.nodes[band] += sign;
    now.cost[band] = now.nodes[band] === 0 ? 0 : now.cost[band] + sign * (shape.price || 0);
    now.unpriced[band] += typeof shape.price === 'number' ? 0 : sign;
    cpu.offered += sign * shape.cpu;
    cpu.requested += sign * cpu.byNode[node];
    memory.offered += sign * shape.memory;
    memory.requested += sign * memory.byNode[node];
  }

  /** @param {number} shot @param {number} sign */
  function countPod(shot, sign) {
    if (shot < 0) return;
    if (lacksNode(pods.state[shot])) now.pending += sign;
    if (!takesRoom(pods.state[shot])) return;
    const cast = casts[pods.cast[shot]];
    const node = pods.node[shot];
    cpu.byNode[node] += sign * cast.cpu;
    cpu.requested += isPresent[node] * sign * cast.cpu;
    memory.byNode[node] += sign * cast.memory;
    memory.requested += isPresent[node] * sign * cast.memory;
  }

  for (let frame = 0, nodeShot = 0, podShot = 0; frame < frames.times.length; frame++) {
    for (; nodeShot < frames.nodeEnds[frame]; nodeShot++) {
      countNode(nodes.before[nodeShot], -1);
      countNode(nodeShot, +1);
    }
    for (; podShot < frames.podEnds[frame]; podShot++) {
      countPod(pods.before[podShot], -1);
      countPod(podShot, +1);
    }
    for (let band = 0; band < bands; band++) {
      series.nodes[band][frame] = now.nodes[band];
      series.cost[band][frame] = now.cost[band];
      series.unpriced[band][frame] = now.unpriced[band];
    }
    series.pending[frame] = now.pending;
    series.cpu[frame] = cpu.offered > 0 ? cpu.requested / cpu.offered : 0;
    series.memory[frame] = memory.offered > 0 ? memory.requested / memory.offered : 0;
  }
  return series;
}
