SELECT count(*) AS matching FROM slice WHERE name REGEXP '[a-m]+.*[0-9]5';
