// The token is kept for this origin alone. Unlike a cookie, other ports of localhost never see it.
const TOKEN = 'mysqlqueue.token';

export function saveToken(token) {
  localStorage.setItem(TOKEN, token);
}

export function read(name, parameters = {}) {
  return call('GET', name, parameters);
}

export function change(name, parameters) {
  return call('POST', name, parameters);
}

async function call(method, name, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null));
  const token = (localStorage.getItem(TOKEN) ?? '').replace(/[^!-~]/g, '');
  const response = await fetch(`api/${name}?${query}`, {method, headers: {Authorization: `Bearer ${token}`}})
    .catch(() => Promise.reject(new Error('The console does not answer. Is it still running?')));
  const body = await response.json();
  if (!response.ok) {
    throw Object.assign(new Error(body.error), {status: response.status});
  }
  return body;
}
