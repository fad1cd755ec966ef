# The dashboard and its login page, each joined into one file with the parts of the HTML report.
set(login_files theme.css page.css dom.js frame.js)
list(TRANSFORM login_files PREPEND ${PROJECT_SOURCE_DIR}/src/report/web/)
list(APPEND login_files ${CMAKE_CURRENT_LIST_DIR}/controls.css ${CMAKE_CURRENT_LIST_DIR}/login.js)

set(dashboard_files controls.css chart.css views.css
  address.js api.js words.js filters.js chart.js trends.js figures.js percentiles.js incidents.js
  problems.js perfetto.js incident_facts.js incident.js versions.js welcome.js dashboard.js)
list(TRANSFORM dashboard_files PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
list(PREPEND dashboard_files ${report_web_files})

foreach(page login dashboard)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${page})
  vivace_web_page(${folder}/page.html ${CMAKE_CURRENT_LIST_DIR}/page.html ${${page}_files})
  vivace_embed(vivace-server-core vv_${page}_page ${folder})
endforeach()
target_sources(vivace-server-core PRIVATE ${CMAKE_CURRENT_LIST_DIR}/pages.c)
