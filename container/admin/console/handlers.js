// The list of handlers, and a page for each.
import {post} from './api.js';
import {chart} from './chart.js';
import {html} from './dom.js';
import {brief, bytes, count, counted, perSecond, queueName, seconds, time} from './format.js';
import {badge, button, card, destinationLink, empty, facts, handlerLink, heading, notify, table, tile, warning}
  from './widgets.js';

const shortVersion = version => html('code', {}, version.slice(0, 12));

function pauseButton({name, paused}) {
  return button(paused ? 'Resume' : 'Pause', async () => {
    await post(paused ? 'handlers/resume' : 'handlers/pause', {handler: name});
    notify(`${paused ? 'Resumed' : 'Paused'} ${name}`);
  }, paused && 'primary');
}

function backlogOf(status, name) {
  const source = status.handlers.find(handler => handler.name === name)?.source;
  const backlog = status.queues.find(queue => queueName(queue) === source) ??
                  status.subscriptions.find(entry => entry.name === name && !entry.client_id);
  return backlog?.depth ?? 0;
}

export const handlersPage = () => ({
  live: ({status, rate}) => [
    heading('Handlers'),
    card('', table([
      ['Handler', handler => handlerLink(handler.name)],
      ['State', handler => badge(handler.state)],
      ['Source', handler => destinationLink(handler.source)],
      ['Waiting', handler => count(backlogOf(status, handler.name)), 'number'],
      ['Rate', handler => perSecond(rate(`committed ${handler.name}`)), 'number'],
      ['Instances', handler => `${handler.instances} of ${handler.pool}`, 'number'],
      ['Failed', handler => count(handler.failed), 'number'],
      ['', pauseButton, 'number'],
    ], status.handlers, 'No handler is deployed.')),
    card('Deployments', table([
      ['Library', entry => entry.library],
      ['State', entry => badge(entry.state)],
      ['Version', entry => shortVersion(entry.version)],
      ['Memory', entry => bytes(entry.memory), 'number'],
      ['Restarts', entry => count(entry.restarts), 'number'],
      ['Error', entry => entry.error, 'prose'],
    ], status.deployments, 'deploy/ holds no library.')),
    status.orphans.length > 0 && card('Orphaned: no longer deployed', table([
      ['Name', entry => entry.name],
      ['Waiting', entry => count(backlogOf(status, entry.name)), 'number'],
      ['Groups with state', entry => count(entry.state_groups), 'number'],
      ['Timers', entry => count(entry.timers), 'number'],
    ], status.orphans)),
  ],
});

const errorEntry = error =>
  html('details', {},
    html('summary', {}, html('span', {class: 'excerpt'}, error.reason.split('\n')[0]), html('small', {}, time(error.time))),
    error.message_id && html('small', {}, `Message ${error.message_id}`),
    html('pre', {}, error.reason));

const details = handler => facts([
  ['Library', handler.library],
  ['Version', shortVersion(handler.version)],
  ['Source', [destinationLink(handler.source), handler.ordered && ', in order']],
  ['Selector', handler.selector ? html('code', {}, handler.selector) : 'none'],
  ['Provider', handler.provider],
  ['State', `${counted(handler.state_groups, 'group')}, ${bytes(handler.state_bytes)}, ${counted(handler.timers, 'timer')}`],
  ...handler.sent.map(sent => ['Sent to', [destinationLink(sent.destination), ` (${count(sent.count)})`]]),
  ...Object.entries(handler.counters).map(([name, value]) => [name, count(value)]),
]);

export const handlerPage = ({name}) => ({
  live({status}) {
    const handler = status.handlers.find(entry => entry.name === name);
    if (!handler) return [heading(name), empty('No handler of this name is deployed.')];
    return [
      heading(name, badge(handler.state), pauseButton(handler)),
      html('div', {}, handler.reason && warning(handler.reason)),
      html('div', {class: 'tiles'},
        tile('Committed', count(handler.committed), 'since the container started'),
        tile('Pool', `${handler.instances} of ${handler.pool}`, `${handler.busy} in a call`),
        tile('Failed', count(handler.failed), `${count(handler.timeouts)} timed out, ${count(handler.crashes)} crashed`),
        tile('Dead-lettered', count(handler.dead_lettered), html('a', {href: '#dead'}, 'See why'), handler.dead_lettered > 0)),
      html('div', {class: 'charts'},
        chart('Throughput', perSecond,
          [['committed', past => past.rate(`committed ${name}`)], ['failed', past => past.rate(`failed ${name}`)]]),
        chart('Depth', brief, [['waiting', past => backlogOf(past.status, name)]]),
        chart('Mean latency', seconds, [['call', past => past.mean(`call ${name}`)]])),
      card('Details', details(handler)),
      card('Last errors', handler.errors.length > 0 ? handler.errors.map(errorEntry) : empty('None.')),
    ];
  },
});
