-- Payments are booked in three places, and every order number was used once.
SELECT (SELECT sum(ytd) FROM warehouse) = (SELECT sum(ytd) FROM district)
   AND (SELECT sum(ytd) FROM warehouse) = (SELECT coalesce(sum(amount), 0) FROM history)
   AND (SELECT sum(next_order - 1) FROM district) = (SELECT count(*) FROM orders)
   AND (SELECT count(*) FROM new_order) = (SELECT count(*) FROM orders WHERE carrier IS NULL);
