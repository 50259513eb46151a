// Dead letters by queue and reason, and replaying or purging one, a selection or all.
import {get, post} from './api.js';
import {html} from './dom.js';
import {count, counted, time} from './format.js';
import {showMessages} from './message_list.js';
import {action, button, card, confirmed, destinationLink, empty, field, handlerLink, heading, notify} from './widgets.js';

const otherReasons = '(other reasons)';

/** Counts first, so that the question says exactly what will happen. Returns whether anything was done. */
async function sweep(verb, choice) {
  const path = `dead/${verb.toLowerCase()}`;
  const letters = counted((await post(path, {...choice, dry_run: true})).matched, 'dead letter');
  const question = verb === 'Purge' ? `Delete ${letters} from ${choice.queue} for good?`
                                    : `Send ${letters} from ${choice.queue} back for another try?`;
  if (!await confirmed(question, verb)) return false;
  const {matched, skipped = 0, why_skipped: why} = await post(path, choice);
  notify(`${verb === 'Purge' ? 'Purged' : 'Replayed'} ${counted(matched - skipped, 'dead letter')}`);
  if (skipped > 0) notify(`${count(skipped)} could not return: ${why}`, 'failed');
  return true;
}

export function deadPage(parameters) {
  const selector = html('input', {class: 'code', placeholder: "region = 'EU'"});
  const list = html('div');

  const sweepButtons = (noun, choose) => ['Replay', 'Purge'].map(verb =>
    button(`${verb} ${noun}`, async () => await sweep(verb, choose()) && load(), verb === 'Purge' && 'danger'));

  function letters({queue, ...filter}) {
    const rows = html('div');
    const tick = message => html('input', {'type': 'checkbox', 'value': message.id, 'aria-label': `Select ${message.id}`});
    const chosen = () => {
      const ids = [...rows.querySelectorAll('input:checked')].map(input => input.value);
      if (ids.length === 0) throw new Error('Tick at least one message first.');
      return {queue, ...filter, ids};
    };
    const open = action(event => event.target.open && showMessages(rows, {destination: queue, ...filter}, tick));
    return html('details', {ontoggle: open},
      html('summary', {}, 'Messages'), rows, html('div', {class: 'actions'}, sweepButtons('selected', chosen)));
  }

  function reason(group, choice) {
    const own = {...choice, reason: group.reason};
    const single = group.reason !== otherReasons;
    return html('article', {class: 'reason'},
      html('div', {class: 'heading'},
        html('span', {class: 'badge failed'}, count(group.count)), html('h3', {}, group.reason || 'No reason given'),
        single && sweepButtons('these', () => own)),
      html('small', {},
        group.handler && [handlerLink(group.handler), ' · '], group.origin && ['from ', destinationLink(group.origin), ' · '],
        `last at ${time(group.last)}`),
      single && group.detail.includes('\n') && html('details', {}, html('summary', {}, 'Stack trace'), html('pre', {}, group.detail)),
      single && letters(own));
  }

  const load = action(async () => {
    const filter = {selector: selector.value};
    const {groups} = await get('dead', {...filter, ...(parameters.queue && {queue: parameters.queue})});
    const queues = [...new Set(groups.map(group => group.queue))];
    list.replaceChildren(...queues.map(queue => card('',
      html('div', {class: 'heading'}, html('h2', {}, queue), sweepButtons('all', () => ({queue, ...filter}))),
      groups.filter(group => group.queue === queue).sort((a, b) => b.count - a.count)
        .map(group => reason(group, {queue, ...filter})))));
    if (queues.length === 0) list.append(card('', empty('No dead letter.')));
  });
  load();

  return {
    fixed: [
      heading('Dead letters', parameters.queue && html('a', {href: '#dead'}, 'Show every queue')),
      html('form', {class: 'toolbar', onsubmit: load}, field('Selector', selector), html('button', {}, 'Refresh')),
      list,
    ],
  };
}
