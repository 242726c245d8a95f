// Shows the page that the address names, and refreshes it while it is in view.
import {read, saveToken} from './api.js';
import {card, h} from './dom.js';
import {queuePage} from './queue.js';
import {queuesPage} from './queues.js';
import {routingPage} from './routing.js';
import {taskPage} from './task.js';

const PAGES = new Map([['queues', queuesPage], ['queue', queuePage], ['task', taskPage], ['routing', routingPage]]);
const SHORTEST_REST = 2000;
const LONGEST_REST = 30_000;
const REST_PER_WORK = 30;

const main = document.querySelector('main');
const byId = id => document.getElementById(id);
let current;
let timer;

function open() {
  const {token, ...place} = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (token) {
    saveToken(token.replaceAll(' ', '+'));
    history.replaceState(null, '', location.pathname);
  }
  current = {place, page: (PAGES.get(place.page) ?? queuesPage)(place), round: 0};
  byId('to-queues').classList.toggle('current', place.page !== 'routing');
  byId('to-routing').classList.toggle('current', place.page === 'routing');
  refresh();
}

async function refresh() {
  clearTimeout(timer);
  const view = current;
  const round = ++view.round;
  const superseded = () => view !== current || round !== view.round;
  let rest = SHORTEST_REST;
  try {
    const overview = await read('overview', {queue: view.place.queue});
    const started = performance.now();
    const data = await view.page.load?.();
    if (superseded()) {
      return;
    }
    rest = Math.min(LONGEST_REST, Math.max(rest, (performance.now() - started) * REST_PER_WORK));
    byId('database').textContent = overview.database;
    byId('read-only').hidden = !overview.readOnly;
    showProblem(overview.problem && `These counts are out of date. ${overview.problem}`);
    show(view.page.element);
    view.page.render(overview, data);
  } catch (failure) {
    if (superseded()) {
      return;
    }
    if (failure.status === 401) {
      showProblem(null);
      show(tokenForm());
      return;
    }
    showProblem(failure.message);
  }
  timer = document.hidden ? null : setTimeout(refresh, rest);
}

function show(element) {
  if (main.firstChild !== element) {
    main.replaceChildren(element);
  }
}

function showProblem(message) {
  byId('problem').hidden = !message;
  byId('problem').textContent = message ?? '';
}

function tokenForm() {
  const input = h('input', {type: 'password', name: 'token', 'aria-label': 'Token', placeholder: 'Token', autocomplete: 'off', required: true});
  const submit = event => {
    event.preventDefault();
    saveToken(input.value);
    refresh();
  };
  return h('div', {class: 'gate'}, card('This console needs its token',
    h('p', {}, 'Open the address that the command printed, or enter the token here.'),
    h('form', {submit}, input, h('button', {class: 'primary'}, 'Open'))));
}

addEventListener('hashchange', open);
addEventListener('changed', refresh);
document.addEventListener('visibilitychange', () => document.hidden || main.querySelector('.gate') || refresh());
open();
