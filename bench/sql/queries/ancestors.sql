SELECT count(*) AS pairs, sum(a.dur) AS total
FROM (SELECT id FROM slice WHERE id % 100 = 0) AS s JOIN ancestor_slice(s.id) AS a;
