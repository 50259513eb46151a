// The parts that several pages share.
import {html} from './dom.js';
import {bareName, isDeadLetterQueue, pageLink} from './format.js';

export const badge = state => html('span', {class: `badge ${state}`}, state);
export const empty = text => html('p', {class: 'empty'}, text);
export const card = (title, ...content) => html('section', {class: 'card'}, title && html('h2', {}, title), content);
export const heading = (title, ...more) => html('div', {class: 'heading'}, html('h1', {}, title), more);
export const warning = (...content) => html('p', {class: 'warning'}, content);
export const field = (label, control) => html('label', {class: 'field'}, html('span', {}, label), control);

export const handlerHref = name => pageLink('handler', {name});
export const destinationHref = destination =>
  isDeadLetterQueue(destination) ? pageLink('dead', {queue: bareName(destination)}) : pageLink('messages', {destination});
export const handlerLink = name => html('a', {href: handlerHref(name)}, name);
export const destinationLink = destination =>
  html('a', {href: destinationHref(destination)}, destination.replace(/^queue:\/\//, ''));

export const tile = (label, value, note, alarming) =>
  html('div', {class: alarming ? 'tile alarming' : 'tile'},
    html('span', {}, label), html('strong', {}, value), html('small', {}, note));

export const facts = pairs =>
  html('dl', {}, pairs.map(([name, value]) => [html('dt', {}, name), html('dd', {}, value)]));

/** Each column is [heading, row => content, class]. */
export function table(columns, rows, whenEmpty) {
  if (rows.length === 0) return empty(whenEmpty);
  return html('div', {class: 'scroll', tabindex: 0}, html('table', {},
    html('thead', {}, html('tr', {}, columns.map(([name, , kind]) => html('th', {class: kind, scope: 'col'}, name)))),
    html('tbody', {}, rows.map(row =>
      html('tr', {}, columns.map(([, cell, kind]) => html('td', {class: kind}, cell(row))))))));
}

export function notify(text, kind = 'done') {
  const note = html('p', {class: kind}, text);
  document.getElementById('notes').append(note);
  setTimeout(() => note.remove(), 8000);
}

/** Wraps an event handler so that it runs once at a time and its failure is shown. */
export function action(work) {
  let running = false;
  return async event => {
    event?.preventDefault();
    if (running) return;
    running = true;
    try {
      await work(event);
    } catch (error) {
      notify(error.message, 'failed');
    }
    running = false;
  };
}

export const button = (label, work, kind) => html('button', {type: 'button', class: kind, onclick: action(work)}, label);

/** Resolves to whether the person agreed. */
export function confirmed(question, verb) {
  return new Promise(resolve => {
    const dialog = html('dialog', {'aria-label': verb}, html('p', {}, question), html('div', {class: 'actions'},
      button('Cancel', () => dialog.close()), button(verb, () => dialog.close('yes'), 'primary')));
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    };
    document.body.append(dialog);
    dialog.showModal();
  });
}
