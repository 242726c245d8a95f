// Pieces that show a queue's counts.
import {badge, h} from './dom.js';
import {number, STATES} from './format.js';

export function count(status, state) {
  return number(status[state], status.capped.includes(state));
}

export function warnings(status, args = {}) {
  // In such a queue, tasks wait on purpose until their TTL moves them on.
  const isTimer = 'x-message-ttl' in args && 'x-dead-letter-exchange' in args;
  return [
    !status.declared && badge('undeclared', 'failed'),
    status.queuePaused && badge('paused'),
    status.declared && status.ready > 0 && status.consumers === 0 && !isTimer && badge('no consumer', 'retrying')];
}

/** Returns a tile for each state. With a target, each is a link, and the chosen one is marked. */
export function tiles(status, target, chosen) {
  return STATES.map(state => h(target ? 'a' : 'div',
    {class: `tile ${state}${status[state] ? '' : ' zero'}`, href: target?.(state), 'aria-current': state === chosen && 'true'},
    h('span', {}, state),
    h('strong', {title: status.capped.includes(state) && 'At least this many'}, count(status, state))));
}
