; Three parts go back to the inbox, and three make a kit.

(define (problem clear-rejects)
  (:domain arm)
  (:objects
    plate1 plate2 gear1 gear2 lens1 lens2 - part
    inbox kit rejects - tray
    magnet suction fingers - tool)

  (:init
    (mounted magnet) (idle) (faulty fingers)
    (in lens2 rejects) (on plate1 lens2) (on gear2 plate1) (clear gear2)
    (in gear1 rejects) (on plate2 gear1) (on lens1 plate2) (clear lens1)

    ; The same in every problem.
    (grips magnet plate1) (grips magnet plate2) (grips magnet gear1) (grips magnet gear2)
    (grips suction plate1) (grips suction plate2) (grips suction lens1) (grips suction lens2)
    (grips fingers gear1) (grips fingers gear2)
    (= (total-cost) 0))

  (:goal (and
    (in gear2 inbox)
    (in lens1 inbox)
    (in plate2 inbox)
    (in plate1 kit) (on gear1 plate1) (on lens2 gear1)))

  (:metric minimize (total-cost)))
