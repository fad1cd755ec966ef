SELECT name, count(*) AS calls, sum(dur) AS total FROM slice
GROUP BY name ORDER BY total DESC, name LIMIT 20;
