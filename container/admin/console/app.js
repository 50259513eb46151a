// The frame: logging in, navigation, and asking for the status once a second while the page is visible.
//
// A page is a function of its link's parameters. It gives `fixed`, elements made once; `live`, which makes elements
// from each new status; and `query`, the parameters for that status.
import {get, logInWithLink, logInWithPassword, logOut, session} from './api.js';
import {deadPage} from './dead.js';
import {destinationsPage} from './destinations.js';
import {html, update} from './dom.js';
import {handlerPage, handlersPage} from './handlers.js';
import {latest, record} from './history.js';
import {messagesPage} from './messages.js';
import {overviewPage} from './overview.js';
import {action, button, field, warning} from './widgets.js';

const pages = new Map([
  ['overview', {title: 'Overview', make: overviewPage}],
  ['handlers', {title: 'Handlers', make: handlersPage}],
  ['handler', {title: 'Handler', make: handlerPage, under: 'handlers'}],
  ['destinations', {title: 'Destinations', make: destinationsPage}],
  ['messages', {title: 'Messages', make: messagesPage}],
  ['dead', {title: 'Dead letters', make: deadPage}],
]);

const notes = html('div', {id: 'notes', role: 'status'});
const outage = html('div', {role: 'alert'});
const brand = () => html('span', {class: 'brand'}, html('img', {src: 'logo.svg', alt: ''}), 'Roost');
let page = null;
let live = null;
let timer = null;
let polls = 0;

async function poll() {
  clearTimeout(timer);
  if (!page || document.hidden) return;
  const mine = ++polls;
  try {
    const status = await get('status', page.query?.() ?? {limit: 20});
    if (mine !== polls) return;
    record(status);
    update(outage);
    draw();
  } catch (error) {
    update(outage, session() && warning(`The container does not answer (${error.message}). Trying again…`));
  }
  if (mine === polls) timer = setTimeout(poll, 1000);
}

function draw() {
  if (page?.live && latest()) update(live, page.live(latest()));
}

function toggleTheme() {
  const current = document.documentElement.dataset.theme ??
                  (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');
  document.documentElement.dataset.theme = localStorage.theme = current === 'dark' ? 'light' : 'dark';
}

function showLogin(fault) {
  page = null;
  const user = html('input', {autocomplete: 'username', required: true});
  const password = html('input', {type: 'password', autocomplete: 'current-password', required: true});
  const submit = action(() => logInWithPassword(user.value, password.value).then(navigate));
  document.title = 'Log in · Roost';
  document.body.replaceChildren(html('main', {class: 'login'}, html('form', {class: 'card', onsubmit: submit},
    html('h1', {}, brand()), fault && warning(fault), field('User', user), field('Password', password),
    html('button', {class: 'primary'}, 'Log in'),
    html('small', {}, 'Or run ', html('code', {}, 'roost console'), ' on the server for a one-time link.'))), notes);
  user.focus();
}

function showPage(name, parameters) {
  const {title, make, under = name} = pages.get(name);
  const link = ([key, entry]) =>
    !entry.under && html('a', {'href': `#${key}`, 'aria-current': key === under && 'page'}, entry.title);
  page = make(parameters);
  live = html('div');
  const main = html('main', {tabindex: -1}, outage, page.fixed, live);
  document.title = `${title} · Roost`;
  document.body.replaceChildren(
    html('header', {}, brand(), html('nav', {'aria-label': 'Pages'}, [...pages].map(link)),
      html('div', {class: 'actions'}, html('small', {}, session().user), button('Theme', toggleTheme), button('Log out', logOut))),
    main, notes);
  main.focus({preventScroll: true});
  scrollTo(0, 0);
  draw();
  poll();
}

async function navigate() {
  if (location.hash.startsWith('#login=')) {
    const token = location.hash.slice('#login='.length);
    history.replaceState(null, '', '#overview');
    try {
      await logInWithLink(token);
    } catch (error) {
      if (!session()) return showLogin(`Cannot log in: ${error.message}.`);
    }
  }
  if (!session()) return showLogin();
  const [name, query] = location.hash.slice(1).split('?');
  showPage(pages.has(name) ? name : 'overview', Object.fromEntries(new URLSearchParams(query)));
}

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
addEventListener('hashchange', navigate);
addEventListener('logout', () => page && showLogin());
addEventListener('refresh', poll);
document.addEventListener('visibilitychange', poll);
navigate();
