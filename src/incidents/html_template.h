#pragma once

#include <string_view>

namespace cleave::incidents {

inline constexpr std::string_view kIncidentsStyle = R"css(
.c0 { --tone: #d1453b; } .c1 { --tone: #d98a1f; } .c2 { --tone: #8a5fd0; } .c3 { --tone: #1d9a8a; }
.c4 { --tone: #cf5c9c; } .c5 { --tone: #3f86d4; } .none { --tone: #8893a5; }
dl.grid { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); }
h2 { margin-top: 22px; }
#timeline { padding: 12px 16px; }
#timeline .chart { height: 132px; }
#timeline rect { opacity: .9; }
#timeline .volume { fill: var(--plot); opacity: .13; }
#timeline .reach { fill: var(--ink); opacity: 0; } #timeline .reach:hover { opacity: .08; }
.legend span { margin-left: 14px; white-space: nowrap; }
.legend i { display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px;
  background: var(--tone); }
.legend .records i { background: var(--plot); opacity: .25; }
.pair { display: grid; gap: 0 12px; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); }
.pair table { min-width: 0; }
td { padding: 6px 14px; } tr:first-child > td { border-top: 0; }
#durations th, #durations td { padding-right: 0; } #durations tr > :last-child { padding-right: 14px; }
td.number, td.tight { width: 1%; white-space: nowrap; }
details + details { border-top: 1px solid var(--line); }
summary { display: grid; grid-template-columns: 12px max-content 130px 110px minmax(0, 1fr); gap: 10px;
  padding: 7px 14px; align-items: baseline; cursor: pointer; }
summary::before { content: "▸"; color: var(--soft); } [open] > summary::before { content: "▾"; }
summary:hover { background: color-mix(in srgb, var(--ink) 4%, var(--card)); }
summary > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
@media (max-width: 760px) { summary { grid-template-columns: 12px max-content minmax(0, 1fr); }
  summary > small { display: none; } summary > code:last-child { grid-column: 2 / -1; } }
.story { margin: 0 14px 12px 36px; }
.story p { margin: 4px 0; }
.story table { background: var(--page); font-size: 12.5px; }
.story td { padding: 3px 10px; }
.story td:first-child { border-left: 3px solid transparent; }
.story .evidence, .story .error { background: color-mix(in srgb, var(--tone) 11%, var(--card)); }
.story .evidence td:first-child, .story .error td:first-child { border-left-color: var(--tone); }
.story .context { color: var(--soft); }
.story .role { font-weight: 600; }
)css";

inline constexpr std::string_view kIncidentsBody = R"html(
<header class="card {{ tone }}">
  <h1>{{ title }}</h1>
  <p id="period"><small>{{ period }}</small></p>
  {% if length(notes) > 0 %}
  <ul>{% for note in notes %}<li class="reason">{{ note }}.</li>{% endfor %}</ul>
  {% endif %}
</header>

{% include "counts" %}

{% if exists("timeline") %}
<h2>Timeline<small>errors in each {{ timeline.step }}, by cause</small></h2>
<figure class="card" id="timeline">
  <figcaption><small>highest {{ timeline.top }}</small><small class="legend">
    {% for cause in causes %}<span class="{{ cause.tone }}"><i></i>{{ cause.name }}</span> {% endfor %}
    <span class="records"><i></i>all records, up to {{ timeline.top_records }}</span></small></figcaption>
  <svg class="chart" viewBox="0 0 {{ timeline.width }} 100" preserveAspectRatio="none" role="img"
    aria-label="Errors over time">
    <polygon class="volume" points="{{ timeline.volume }}"/>
  {% for bar in timeline.bars %}
    <rect class="bar {{ bar.tone }}" x="{{ bar.x }}.1" y="{{ bar.y }}" width=".8" height="{{ bar.height }}"/>
  {% endfor %}
  {% for label in timeline.labels %}
    <rect class="reach" x="{{ loop.index }}" width="1" height="100"><title>{{ label }}</title></rect>
  {% endfor %}
  </svg>
  <small class="axis">{% for tick in timeline.ticks %}<span>{{ tick }}</span>{% endfor %}</small>
</figure>
{% endif %}

<div class="pair">
{% if length(causes) > 0 %}
<section><h2>Likely causes</h2>
<div class="card"><table id="causes">
  {% for cause in causes %}
  <tr class="{{ cause.tone }}"><td class="number">{{ cause.count }}</td>
    <td><span class="badge">{{ cause.name }}</span><small>{{ cause.meaning }}</small></td></tr>
  {% endfor %}
</table></div></section>
{% endif %}
{% for ranking in rankings %}
<section><h2>{{ ranking.title }}</h2>
<div class="card"><table id="{{ ranking.id }}">
  {% for row in ranking.rows %}
  <tr><td class="number">{{ row.count }}<span class="meter"><i style="width: {{ row.width }}%"></i></span></td>
    <td><code>{{ row.text }}</code></td></tr>
  {% endfor %}
</table></div></section>
{% endfor %}
{% if length(durations) > 0 %}
<section><h2>Durations</h2>
<div class="card scroll"><table id="durations">
  <tr><th>Field{% for name in percentiles %}<th class="number">{{ name }}{% endfor %}</tr>
  {% for row in durations %}
  <tr><td class="whole"><code class="whole">{{ row.column }}</code></td>
    {% for value in row.values %}<td class="number">{{ value }}</td>{% endfor %}</tr>
  {% endfor %}
</table></div></section>
{% endif %}
</div>

{% if length(incidents) > 0 %}
<h2>Incidents<small>{{ shown }}</small></h2>
<div class="card" id="incidents">
{% for incident in incidents %}
<details class="{{ incident.tone }}"{% if incident.is_open %} open{% endif %}>
  <summary><code>{{ incident.time }}</code><span><span class="badge">{{ incident.cause }}</span></span>
    <small>{{ incident.source }}</small><code>{{ incident.headline }}</code></summary>
  <div class="story">
    <p><small>{{ incident.about }}</small></p>
    <div class="scroll"><table>
    {% for line in incident.lines %}
      <tr class="{{ line.role }}"><td class="number">{{ line.offset }}</td>
        <td class="tight">{{ line.level }}</td><td class="tight" title="{{ line.path }}">{{ line.place }}</td>
        <td><code>{{ line.message }}</code></td>
        <td class="number role">{% if line.role != "context" %}{{ line.role }}{% endif %}</td></tr>
    {% endfor %}
    </table></div>
  </div>
</details>
{% endfor %}
</div>
{% endif %}

<footer>cleave {{ version }}</footer>
)html";

}  // namespace cleave::incidents
