import {read} from './api.js';
import {backlogChart, sparkline} from './chart.js';
import {card, h, link, table, update} from './dom.js';
import {duration, headline, STATES} from './format.js';
import {count, tiles, warnings} from './status.js';

export function queuesPage() {
  const totals = h('div', {class: 'tiles'});
  const chart = h('div', {});
  const list = h('div', {id: 'queues'});
  const search = h('input', {type: 'search', placeholder: 'Find a queue', 'aria-label': 'Find a queue', input: renderList});
  let latest;
  let argumentsOf;

  function renderList() {
    const shown = latest.queues.filter(status => status.queue.toLowerCase().includes(search.value.toLowerCase()));
    update(list,
      table(['Queue', 'Trend', ...STATES.map(state => `#${state}`), '#Oldest', '#Consumers', 'Last error'],
        shown.map(status => row(status, latest.trends[status.queue], argumentsOf.get(status.queue))),
        latest.queues.length ? 'No queue has that name.' : 'No queues yet. They appear when an endpoint declares one.'),
      shown.some(status => status.capped.length) && h('p', {class: 'note'}, '+ means at least that many: counting stops early to spare the database.'));
  }

  return {
    element: h('div', {}, totals, card(null, chart), card(null, h('div', {class: 'bar'}, h('h2', {}, 'Queues'), search), list)),
    load: () => read('topology'),
    render(overview, topology) {
      latest = overview;
      argumentsOf = new Map(topology.queues.map(queue => [queue.name, queue.arguments]));
      document.title = 'Queues · mysqlqueue';
      update(totals, tiles(sum(overview.queues)));
      update(chart, backlogChart(overview.history, chart.clientWidth));
      renderList();
    },
  };
}

function sum(statuses) {
  const totals = STATES.map(state => [state, statuses.reduce((total, status) => total + status[state], 0)]);
  return {...Object.fromEntries(totals), capped: statuses.flatMap(status => status.capped)};
}

function row(status, trend, args) {
  const place = {page: 'queue', queue: status.queue};
  return h('tr', {},
    h('td', {class: 'name'}, link(place, status.queue || '(no name)'), warnings(status, args)),
    h('td', {}, sparkline(trend)),
    STATES.map(state => h('td', {class: `number count ${state}`},
      status[state] || status.capped.includes(state) ? link({...place, state}, count(status, state)) : '0')),
    h('td', {class: 'number'}, status.oldestReadyMillis == null ? '' : duration(status.oldestReadyMillis)),
    h('td', {class: 'number'}, status.consumers),
    h('td', {class: 'error', title: status.lastError}, headline(status.lastError)));
}
