// Builds elements. Children that are not nodes become text, so a task's content is never parsed as markup.

export function h(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      element.addEventListener(name, value);
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? '' : value);
    }
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter(child => child !== false && child != null);
}

/** Replaces an element's children, unless that would change nothing or take away text that is selected. */
export function update(element, ...children) {
  const next = element.cloneNode(false);
  next.append(...present(children));
  const selection = getSelection();
  if (!next.isEqualNode(element) && (selection.isCollapsed || !element.contains(selection.anchorNode))) {
    element.replaceChildren(...next.childNodes);
  }
}

export function href(place) {
  return '#' + new URLSearchParams(Object.entries(place).filter(([, value]) => value != null));
}

export function link(place, ...children) {
  return h('a', {href: href(place)}, children);
}

export function badge(text, kind = text) {
  return h('span', {class: `badge ${kind}`}, text);
}

export function card(title, ...children) {
  return h('section', {class: 'card'}, title && h('h2', {}, title), children);
}

/** A heading that starts with # is of a column of numbers. */
export function table(headings, rows, whenEmpty) {
  const head = headings.map(text => h('th', {class: text.startsWith('#') && 'number'}, text.replace('#', '')));
  const empty = h('tr', {}, h('td', {class: 'empty', colspan: headings.length}, whenEmpty));
  return h('div', {class: 'scroll'},
    h('table', {}, h('thead', {}, h('tr', {}, head)), h('tbody', {}, rows.length ? rows : empty)));
}

export function facts(entries) {
  return h('dl', {}, entries
    .filter(([, value]) => value != null && value !== '')
    .map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value))));
}
