// The admin API, with this browser's session. Only pages of this origin can read the session's token.

const key = 'roost-session';

export const session = () => JSON.parse(localStorage.getItem(key));

function endSession() {
  localStorage.removeItem(key);
  dispatchEvent(new Event('logout'));
}

/** Keeps the digits of a 64-bit number that a double would round. */
const exact = (_, value, context) =>
  typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && context && JSON.rawJSON
    ? JSON.rawJSON(context.source)
    : value;

export const parseJson = text => JSON.parse(text, exact);

async function request(path, body, authorization) {
  const response = await fetch(`api/${path}`, {
    method: body ? 'POST' : 'GET',
    body: body && JSON.stringify(body),
    credentials: 'omit',
    headers: {'Authorization': authorization ?? `Bearer ${session()?.token}`, 'Content-Type': 'application/json'},
  });
  if (response.status === 401 && !authorization) endSession();
  const answer = path.startsWith('browse') ? parseJson(await response.text()) : await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export const get = (path, parameters = {}) => request(`${path}?${new URLSearchParams(parameters)}`);
export const post = (path, body = {}) => request(path, body);

async function logIn(authorization) {
  localStorage.setItem(key, JSON.stringify(await request('login', {}, authorization)));
}

export const logInWithLink = token => logIn(`Bearer ${token}`);

export const logInWithPassword = (user, password) =>
  logIn(`Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${user}:${password}`)))}`);

export const logOut = () => post('logout').finally(endSession);
