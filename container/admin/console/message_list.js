// A page of messages, each of which unfolds, with buttons for the pages before and after.
import {get} from './api.js';
import {html} from './dom.js';
import {bytes, time} from './format.js';
import {button, empty, facts, warning} from './widgets.js';

const pageSize = 25;
const bodyLimit = 16384;

const asText = value => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

function entry(message, size, accessory) {
  const {body, properties = {}, property_types: _, body_types: __, ...headers} = message;
  for (const key of ['timestamp', 'expiration']) {
    if (headers[key]) headers[key] = time(headers[key]);
  }
  const shown = pairs => facts(Object.entries(pairs).map(([name, value]) => [name, asText(value)]));
  const encoded = ['bytes', 'object'].includes(message.kind);
  return html('div', {class: 'message'}, accessory?.(message), html('details', {},
    html('summary', {},
      html('span', {class: 'excerpt'}, encoded || body === null ? `(${message.kind})` : asText(body).slice(0, 200) || '(empty)'),
      html('small', {}, `${bytes(size)} · ${headers.timestamp ?? ''}`)),
    size > bodyLimit && warning(`Only part of this body is shown. "roost browse" prints all ${bytes(size)}.`),
    body !== null && [html('h3', {}, encoded ? 'Body, in base64' : 'Body'), html('pre', {}, asText(body))],
    Object.keys(properties).length > 0 && [html('h3', {}, 'Properties'), shown(properties)],
    html('h3', {}, 'Headers'), shown(headers)));
}

/** Fills `parent` from a browse with these parameters. `accessory` makes what stands before each message. */
export async function showMessages(parent, parameters, accessory, offset = 0) {
  const page = await get('browse', {...parameters, offset, limit: pageSize, body_limit: bodyLimit});
  const turn = (label, to) => button(label, () => showMessages(parent, parameters, accessory, to));
  parent.replaceChildren(html('div', {},
    page.messages.length === 0 && empty('No message.'),
    page.messages.map((message, index) => entry(message, page.body_sizes[index], accessory)),
    (offset > 0 || page.more) && html('div', {class: 'actions'},
      offset > 0 && turn('Previous', Math.max(0, offset - pageSize)), page.more && turn('Next', offset + page.messages.length))));
}
