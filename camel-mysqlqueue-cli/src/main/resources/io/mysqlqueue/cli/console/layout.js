// Arranges a directed graph in columns, so that edges point right wherever there is no cycle.

/** Sets each node's column and row, and returns the number of rows. Edges have the nodes as from and to. */
export function arrange(nodes, edges) {
  const outgoing = new Map(nodes.map(node => [node, []]));
  const incoming = new Map(nodes.map(node => [node, []]));
  for (const {from, to} of edges) {
    outgoing.get(from).push(to);
    incoming.get(to).push(from);
  }

  // Reversed, the order in which a depth-first search finishes puts every edge forward but those that close a cycle.
  const finished = [];
  const seen = new Set();
  const visit = node => {
    if (!seen.has(node)) {
      seen.add(node);
      outgoing.get(node).forEach(visit);
      finished.push(node);
    }
  };
  const roots = nodes.toSorted((a, b) => Math.sign(incoming.get(a).length) - Math.sign(incoming.get(b).length));
  roots.forEach(visit);
  for (const node of finished.reverse()) {
    node.column = Math.max(-1, ...incoming.get(node).map(source => source.column ?? -1)) + 1;
  }

  // Each branch takes rows of its own, so that an edge which skips a column seldom crosses a node.
  let rows = 0;
  const place = node => {
    node.row = rows;
    const children = outgoing.get(node).filter(child => child.column > node.column);
    children.forEach(child => child.row === undefined && place(child));
    rows = Math.max(rows, node.row + 1);
  };
  roots.forEach(node => node.row === undefined && place(node));
  return rows;
}
