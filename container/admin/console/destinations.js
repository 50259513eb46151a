// Queues and subscriptions. The container filters and cuts the list, so its length costs the page nothing.
import {html} from './dom.js';
import {bytes, count, perSecond, queueName, seconds} from './format.js';
import {subscriptionKey} from './history.js';
import {card, destinationLink, field, heading, table} from './widgets.js';

const limit = 100;

function backlogTable(sample, nameColumns, keyOf, rows, whenEmpty) {
  const age = backlog => (backlog.oldest ? seconds(Math.max(sample.status.time - backlog.oldest, 1) / 1000) : '–');
  return table([
    ...nameColumns,
    ['Waiting', backlog => count(backlog.depth), 'number'],
    ['In flight', backlog => count(backlog.in_flight), 'number'],
    ['Size', backlog => bytes(backlog.bytes), 'number'],
    ['Oldest', age, 'number'],
    ['Consumers', backlog => count(backlog.consumers), 'number'],
    ['In', backlog => perSecond(sample.rate(`enqueued ${keyOf(backlog)}`)), 'number'],
    ['Out', backlog => perSecond(sample.rate(`consumed ${keyOf(backlog)}`)), 'number'],
  ], rows, whenEmpty);
}

export function destinationsPage() {
  const filter = html('input', {type: 'search', placeholder: 'Part of a name', oninput: () => dispatchEvent(new Event('refresh'))});
  const title = (noun, shown, total) => (shown < total ? `${noun}: ${count(shown)} of ${count(total)}, deepest first` : noun);
  const deepestFirst = (rows, total) => (rows.length < total ? rows.toSorted((a, b) => b.depth - a.depth) : rows);
  return {
    fixed: [heading('Destinations'), html('div', {class: 'toolbar'}, field('Filter', filter))],
    query: () => ({limit, match: filter.value}),
    live(sample) {
      const {queues, subscriptions, totals} = sample.status;
      return [
        card(title('Queues', queues.length, totals.queues),
          backlogTable(sample, [['Queue', queue => destinationLink(queueName(queue))]], queueName,
            deepestFirst(queues, totals.queues), 'No queue.')),
        card(title('Subscriptions', subscriptions.length, totals.subscriptions),
          backlogTable(sample, [
            ['Topic', entry => destinationLink(`topic://${entry.topic}`)],
            ['Subscription', entry => [entry.client_id, entry.name].filter(Boolean).join(' / ') || 'not durable'],
          ], subscriptionKey, deepestFirst(subscriptions, totals.subscriptions), 'No subscription.')),
      ];
    },
  };
}
