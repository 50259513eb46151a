// The last few minutes of status, from which rates and charts come.
import {queueName} from './format.js';

export const spanSeconds = 180;

const samples = [];

/** What grows, by key, so that a rate is one look-up in each of two samples. */
function countersOf(status) {
  const counters = new Map();
  const addTiming = (key, timing) => counters.set(`${key} count`, timing.count).set(`${key} sum`, timing.sum);
  counters.set('enqueued', status.totals.enqueued).set('consumed', status.totals.consumed);
  addTiming('sync', status.disk.sync_seconds);
  const calls = {count: 0, sum: 0};
  for (const handler of status.handlers) {
    for (const key of ['committed', 'failed', 'dead_lettered']) counters.set(`${key} ${handler.name}`, handler[key]);
    for (const sent of handler.sent) counters.set(`sent ${handler.name} ${sent.destination}`, sent.count);
    addTiming(`call ${handler.name}`, handler.call_seconds);
    calls.count += handler.call_seconds.count;
    calls.sum += handler.call_seconds.sum;
  }
  addTiming('calls', calls);
  const addBacklog = (key, backlog) =>
    counters.set(`enqueued ${key}`, backlog.enqueued).set(`consumed ${key}`, backlog.consumed);
  for (const queue of status.queues) addBacklog(queueName(queue), queue);
  for (const subscription of status.subscriptions) addBacklog(subscriptionKey(subscription), subscription);
  return counters;
}

export const subscriptionKey = entry => JSON.stringify([entry.topic, entry.client_id, entry.name]);

export function record(status) {
  if (samples.at(-1)?.status.started !== status.started) samples.length = 0;
  const before = samples.at(-1);
  const counters = countersOf(status);
  const growth = new Map([...counters].map(([key, now]) => [key, Math.max(0, now - (before?.counters.get(key) ?? now))]));
  const elapsed = Math.max(status.time - (before?.status.time ?? 0), 1) / 1000;
  samples.push({
    status,
    counters,
    rate: key => (growth.get(key) ?? 0) / elapsed,
    mean: key => (growth.get(`${key} count`) ? growth.get(`${key} sum`) / growth.get(`${key} count`) : null),
  });
  while (status.time - samples[0].status.time > spanSeconds * 1000) samples.shift();
}

export const latest = () => samples.at(-1);

/** As [seconds ago, value]. The first sample has no rates yet. */
export const series = valueOf =>
  samples.slice(1).map(sample => [(latest().status.time - sample.status.time) / 1000, valueOf(sample)]);
