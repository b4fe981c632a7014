'use strict';
const PAGE_SIZE = 200;
const findings = [...document.querySelectorAll('main > article')];
const element = id => document.getElementById(id);
const menus = ['owner', 'severity', 'rule', 'file'];
let texts, limit = PAGE_SIZE;

for (const key of menus) {
  const counts = new Map();
  for (const finding of findings)
    counts.set(finding.dataset[key], (counts.get(finding.dataset[key]) || 0) + 1);
  for (const value of [...counts.keys()].sort())
    element(key).add(new Option(`${value} (${counts.get(value)})`, value));
}

// The ranges are written as in "0-3,7".
function hasRank(ranges, rank) {
  return ranges !== '' && ranges.split(',').some(range => {
    const [first, last = first] = range.split('-').map(Number);
    return first <= rank && rank <= last;
  });
}

function applyFilters() {
  const words = element('search').value.toLowerCase().split(/\s+/).filter(word => word);
  const chosen = menus.map(key => [key, element(key).value]).filter(([, value]) => value);
  const rank = element('rank').value;
  if (words.length && !texts)
    texts = findings.map(finding => finding.textContent.toLowerCase());
  let matches = 0;
  findings.forEach((finding, index) => {
    const isMatch = chosen.every(([key, value]) => finding.dataset[key] === value) &&
      (rank === '' || hasRank(finding.dataset.ranks, Number(rank))) &&
      words.every(word => texts[index].includes(word));
    matches += isMatch;
    finding.hidden = !isMatch || matches > limit;
  });
  element('shown').value = `${matches} of ${findings.length} match`;
  element('more').hidden = matches <= limit;
  element('more').textContent = `Show more (${matches - limit} left)`;
  for (const row of document.querySelectorAll('[data-filter]'))
    row.classList.toggle('chosen', element(row.dataset.filter).value === row.dataset.value);
}

function restart() {
  limit = PAGE_SIZE;
  applyFilters();
}

function clearFilters() {
  for (const key of [...menus, 'rank', 'search'])
    element(key).value = '';
  restart();
}

// A link may name a finding that is filtered out, or that lies past the first page.
function followLink() {
  const finding = element(location.hash.slice(1))?.closest('article');
  if (!finding)
    return;
  if (finding.hidden)
    clearFilters();
  finding.hidden = false;
  finding.querySelector('details').open = true;
  finding.scrollIntoView();
}

element('overview')?.addEventListener('click', event => {
  const row = event.target.closest('[data-filter]');
  if (!row)
    return;
  const control = element(row.dataset.filter);
  control.value = control.value === row.dataset.value ? '' : row.dataset.value;
  restart();
});
element('more').addEventListener('click', () => {
  limit += PAGE_SIZE;
  applyFilters();
});
element('clear').addEventListener('click', clearFilters);
element('filters').hidden = findings.length === 0;
element('filters').addEventListener('input', restart);
element('filters').addEventListener('submit', event => event.preventDefault());
addEventListener('hashchange', followLink);
applyFilters();
followLink();
