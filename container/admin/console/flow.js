// The picture of the flow: destinations to handlers to destinations, left to right.
import {html, svg} from './dom.js';
import {bareName, brief, isDeadLetterQueue, perSecond, queueName} from './format.js';
import {destinationHref, empty, handlerHref} from './widgets.js';

const box = {width: 156, height: 54};
const gap = {x: 68, y: 20};
const longestLabel = 18;

function destinationNode(status, destination) {
  const name = bareName(destination);
  const isTopic = destination.startsWith('topic://');
  const backlogs = isTopic ? status.subscriptions.filter(entry => entry.topic === name)
                           : status.queues.filter(queue => queueName(queue) === destination);
  const depth = brief(backlogs.reduce((sum, backlog) => sum + backlog.depth, 0));
  const kind = isTopic ? 'topic' : isDeadLetterQueue(destination) ? 'dead' : 'queue';
  return {name, kind, href: destinationHref(destination), note: kind === 'dead' ? `${depth} dead` : `${kind} · ${depth} waiting`};
}

function graphOf({status, rate}) {
  const nodes = new Map();
  const edges = [];
  const nodeFor = (key, make) => nodes.get(key) ?? nodes.set(key, {...make(), inputs: []}).get(key);
  const at = destination => nodeFor(destination, () => destinationNode(status, destination));
  const connect = (from, to, key) => {
    edges.push({from, to, rate: rate(key)});
    to.inputs.push(from);
  };
  for (const {name, state, source, sent, instances, pool} of status.handlers) {
    const from = at(source);
    const handler = nodeFor(name, () =>
      ({name, kind: `handler ${state}`, href: handlerHref(name), note: `${state} · ${instances} of ${pool}`}));
    connect(from, handler, `committed ${name}`);
    for (const {destination} of sent) connect(handler, at(destination), `sent ${name} ${destination}`);
    const deadLetters = from.kind === 'topic' ? `DLQ.${from.name}.${name}` : `DLQ.${from.name}`;
    if (status.queues.some(queue => queue.name === deadLetters && queue.depth > 0)) {
      connect(handler, at(`queue://${deadLetters}`), `dead_lettered ${name}`);
    }
  }
  return {nodes: [...nodes.values()], edges};
}

/** One past the furthest of what feeds it. An input that is still being placed closes a cycle, and does not count. */
function columnOf(node) {
  if (node.column === undefined) {
    node.column = -1;
    node.column = Math.max(-1, ...node.inputs.map(columnOf)) + 1;
  }
  return node.column;
}

/** Each node goes level with its highest input, or as near below as there is room. */
function layOut(nodes) {
  const columns = [];
  for (const node of nodes) (columns[columnOf(node)] ??= []).push(node);
  const wantedRow = node => Math.min(...node.inputs.map(input => input.row ?? Infinity));
  for (const column of columns) {
    let free = 0;
    for (const node of column.sort((a, b) => wantedRow(a) - wantedRow(b) || 0)) {
      node.row = Number.isFinite(wantedRow(node)) ? Math.max(free, wantedRow(node)) : free;
      free = node.row + 1;
      node.x = 2 + node.column * (box.width + gap.x);
      node.y = 2 + node.row * (box.height + gap.y);
    }
  }
}

function drawEdge({from, to, rate}) {
  const [x1, y1, x2, y2] = [from.x + box.width, from.y + box.height / 2, to.x, to.y + box.height / 2];
  const backward = x2 < x1;
  const [reach, dip] = backward ? [gap.x, box.height] : [gap.x / 2, 0];
  return svg('g', {class: `edge ${to.kind === 'dead' ? 'dead' : ''} ${rate > 0 ? 'active' : ''}`},
    svg('path', {d: `M${x1},${y1} C${x1 + reach},${y1 + dip} ${x2 - reach},${y2 + dip} ${x2},${y2}`}),
    svg('polygon', {points: `${x2},${y2} ${x2 - 7},${y2 - 4} ${x2 - 7},${y2 + 4}`}),
    svg('text', {x: (x1 + x2) / 2, y: (y1 + y2) / 2 + dip - 7}, rate > 0 ? perSecond(rate) : ''));
}

function drawNode({name, kind, href, note, x, y}) {
  const letters = [...name];
  return svg('a', {href, class: `node ${kind}`},
    svg('title', {}, name),
    svg('rect', {x, y, ...box, rx: kind.startsWith('handler') ? 8 : box.height / 2}),
    svg('text', {x: x + box.width / 2, y: y + 24, class: 'name'},
      letters.length > longestLabel ? `${letters.slice(0, longestLabel - 1).join('')}…` : name),
    svg('text', {x: x + box.width / 2, y: y + 40}, note));
}

export function flow(sample) {
  const {nodes, edges} = graphOf(sample);
  if (nodes.length === 0) return empty('No handler is deployed. Copy a library into deploy/ and it appears here.');
  layOut(nodes);
  const width = Math.max(...nodes.map(node => node.x)) + box.width + 4;
  const height = Math.max(...nodes.map(node => node.y)) + box.height + gap.y;
  return html('div', {class: 'scroll'}, svg('svg', {class: 'flow', width, height}, edges.map(drawEdge), nodes.map(drawNode)));
}
