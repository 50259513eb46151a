// The message browser, and the form that sends one.
import {parseJson, post} from './api.js';
import {html} from './dom.js';
import {pageLink} from './format.js';
import {showMessages} from './message_list.js';
import {action, card, empty, field, heading, notify} from './widgets.js';

function objectFrom(text, what) {
  try {
    return parseJson(text);
  } catch (error) {
    throw new Error(`${what} must be JSON: ${error.message}`);
  }
}

function messageFrom(form) {
  const {kind, body, properties, group, priority, persistent} = Object.fromEntries(new FormData(form));
  return {
    kind,
    body: kind === 'map' ? objectFrom(body, 'A map body') : body,
    properties: objectFrom(properties.trim() || '{}', 'The properties'),
    priority: Number(priority),
    persistent: Boolean(persistent),
    ...(group && {group}),
  };
}

export function messagesPage(parameters) {
  const destination = html('input', {required: true, placeholder: 'orders, or topic://prices', value: parameters.destination});
  const selector = html('input', {class: 'code', placeholder: "region = 'EU' AND total > 100", value: parameters.selector});
  const list = html('div', {}, empty('Name a destination to look at its messages. Looking takes none.'));

  const browse = action(async () => {
    const wanted = {destination: destination.value, selector: selector.value};
    history.replaceState(null, '', pageLink('messages', wanted));
    await showMessages(list, wanted);
  });
  const send = action(async event => {
    if (!destination.reportValidity()) return;
    const {id} = await post('send', {destination: destination.value, message: messageFrom(event.target)});
    notify(`Sent ${id}`);
    await browse();
  });
  if (parameters.destination) browse();

  return {
    fixed: [
      heading('Messages'),
      html('form', {class: 'toolbar', onsubmit: browse},
        field('Destination', destination), field('Selector', selector), html('button', {class: 'primary'}, 'Browse')),
      card('', list),
      card('Send a message there', html('form', {onsubmit: send},
        field('Body', html('textarea', {name: 'body', class: 'code', rows: 4})),
        html('div', {class: 'toolbar'},
          field('Kind', html('select', {name: 'kind'}, html('option', {value: 'text'}, 'Text'), html('option', {value: 'map'}, 'Map, as JSON'))),
          field('Properties', html('input', {name: 'properties', class: 'code', placeholder: '{"region": "EU"}'})),
          field('Group', html('input', {name: 'group'})),
          field('Priority', html('input', {name: 'priority', type: 'number', min: 0, max: 9, value: 4, required: true})),
          html('label', {class: 'check'}, html('input', {name: 'persistent', type: 'checkbox', checked: true}), 'Persistent'),
          html('button', {class: 'primary'}, 'Send')))),
    ],
  };
}
