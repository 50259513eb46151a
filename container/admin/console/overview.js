// The first page: what needs attention, the flow and the trends.
import {chart} from './chart.js';
import {html} from './dom.js';
import {flow} from './flow.js';
import {brief, bytes, count, counted, perSecond, seconds} from './format.js';
import {card, handlerLink, heading, tile, warning} from './widgets.js';

function troubles(status) {
  return [
    status.stopping && warning('The container is stopping.'),
    status.disk.full && warning(status.disk.reason),
    status.deployments.filter(entry => entry.error).map(entry => warning(html('b', {}, entry.library), `: ${entry.error}`)),
    status.handlers.filter(entry => ['suspended', 'blocked'].includes(entry.state))
      .map(entry => warning(handlerLink(entry.name), ` is ${entry.state}: ${entry.reason}`)),
    status.held_back.slice(0, 5).map(entry => warning(`${entry.client} is held back: ${entry.reason}`)),
  ];
}

function live(sample) {
  const {status, rate} = sample;
  const {totals, disk} = status;
  return [
    heading('Overview', html('small', {}, `Roost ${status.version} · up ${seconds((status.time - status.started) / 1000)}`)),
    html('div', {}, troubles(status)),
    html('div', {class: 'tiles'},
      tile('Consumed', perSecond(rate('consumed')), `${perSecond(rate('enqueued'))} coming in`),
      tile('Waiting', count(totals.depth), `${counted(totals.queues, 'queue')}, ${counted(totals.subscriptions, 'subscription')}`),
      tile('Dead letters', count(totals.dead_letters), html('a', {href: '#dead'}, 'See why'), totals.dead_letters > 0),
      tile('Disk', bytes(disk.used), `of ${bytes(disk.limit)}`, disk.full)),
    card('Flow', flow(sample)),
    html('div', {class: 'charts'},
      chart('Throughput', perSecond, [['in', past => past.rate('enqueued')], ['out', past => past.rate('consumed')]]),
      chart('Depth', brief, [['waiting', past => past.status.totals.depth], ['dead', past => past.status.totals.dead_letters]]),
      chart('Mean latency', seconds, [['call', past => past.mean('calls')], ['disk sync', past => past.mean('sync')]])),
  ];
}

export const overviewPage = () => ({live});
