orderfs_library(stats orderfs_control orderfs_postgres nlohmann_json::nlohmann_json)

file(GLOB roles CONFIGURE_DEPENDS roles/*.toml)
orderfs_embed(orderfs_stats orderfs::stats role_files ${roles})

# The report's styles and scripts. The scripts run in this order.
set(web page.css data.js format.js dom.js address.js view.js image.js figure.js chart.js gestures.js
        time_plot.js map_axis.js points.js map.js tracks.js series.js histograms.js cards.js
        run_tables.js runs.js intervals.js dots.js comparisons.js outcome.js run_index.js
        main.js)
list(TRANSFORM web PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/report/web/)
orderfs_embed(orderfs_stats orderfs::stats::report web_files ${web})
