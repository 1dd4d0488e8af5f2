// Which pods and nodes a query finds, at any time of the run.

export class Search {
  /**
   * A query is part of a name, or of a pool's, zone's or machine type's. With "/" it is part of "namespace/name" or a
   * label, and with "=" part of a label. In quotes it is a workload's whole name.
   * @param {import('./record.js').RunRecord} record @param {string} query
   */
  constructor(record, query) {
    const wanted = query.toLowerCase();
    const holds = (/** @type {string} */ text) => text.toLowerCase().includes(wanted);
    const family = /^".+"$/.test(query) ? query.slice(1, -1) : null;
    const hasLabel = (/** @type {{labels: number[]}} */ {labels}) =>
      /[=/]/.test(query) && labels.some((label) => holds(record.texts[label]));

    const casts = record.casts.map((cast) => hasLabel(cast) || cast.ns === wanted);
    const asksForKey = wanted.includes('/');
    this.pods = record.podNames.map((name, id) => {
      if (family !== null) return record.familyOf(id) === family;
      return (
        casts[record.pods.cast[record.pods.last[id]]] || holds(asksForKey ? record.keyOf({kind: 'Pod', id}) : name)
      );
    });

    const shapes = record.shapes.map(
      (shape) => shape && (hasLabel(shape) || [shape.pool, shape.zone, shape.machine, shape.state].some(holds)),
    );
    this.nodes = record.nodeNames.map(holds);
    record.nodes.shape.forEach((shape, shot) => {
      if (shapes[shape]) this.nodes[record.nodes.node[shot]] = true;
    });
  }

  /**
   * Whether the node is found, or holds a pod that is.
   * @param {import('./playback.js').Playback} playback @param {number} node
   */
  showsNode(playback, node) {
    return this.nodes[node] || playback.podsOn(node).some((pod) => this.pods[pod]);
  }
}
