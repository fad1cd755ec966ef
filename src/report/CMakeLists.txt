target_sources(vivace-trace PRIVATE analysis_json.c analysis_text.c breakdown_text.c page.c probes.c)
target_sources(vivace-trace PRIVATE
  comparison_csv.c comparison_json.c comparison_junit.c comparison_markdown.c comparison_text.c)

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/WebPage.cmake)
target_sources(vivace-trace PRIVATE analysis_html.c comparison_html.c folded.c html.c)
set(web_files
  theme.css page.css findings.css flame.css table.css media.css
  dom.js frame.js format.js table.js tree.js flame_graph.js flame_views.js flame_section.js
  breakdown.js analysis_lists.js evidence.js analysis.js run_plot.js changes.js comparison.js report.js)
list(TRANSFORM web_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/web/)
set(report_web_files ${web_files} PARENT_SCOPE)  # the dashboard is made of them too
vivace_web_page(${CMAKE_CURRENT_BINARY_DIR}/page/report.html web/report.html ${web_files} web/main.js)
vivace_embed(vivace-trace vv_report_page ${CMAKE_CURRENT_BINARY_DIR}/page)
target_sources(vivace-trace PRIVATE
  check_csv.c check_json.c check_text.c csv.c dictionary_breaks.c dictionary_header.c)
